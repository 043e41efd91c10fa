"""A compiled kernel is never used once a file that it can reach has changed."""

import os
import shutil
import subprocess
import sys

import pytest

from viewer.base.files import PACKAGE
from viewer.base.kernel_cache import KERNEL_PACKAGES, reachable_sources

IMPORTS_OF_THE_CALLEE = {
    "absolute": "from app.maths.callee import f",
    "module from package": "from app.maths import callee",
    "module renamed": "from app.maths import callee as other",
    "package from package": "from app import maths",
    "dotted": "import app.maths.callee",
    "dotted and renamed": "import os, app.maths.callee as other",
    "attribute of the top package": "import app.shortcuts",
    "relative": "from ..maths.callee import f",
    "relative module": "from ..maths import callee",
    "relative sibling": "from . import sibling",
    "re-export": "from app.shortcuts import f",
    "star": "from app.shortcuts import *",
    "several lines": "from app.maths import (\n    # why\n    callee,\n)",
    "continued line": "from app.maths \\\n    import callee",
    "after a semicolon": "x = 1; from app.maths import callee",
    "in a function": "x = 1\n\n\ndef first():\n    pass\n\n\ndef second():\n    from app.maths.callee import f",
    "in a condition": "try:\n    if True:\n        from app.maths import callee\nexcept ImportError:\n    pass",
    "before a string of code": 'from app.maths import callee\nTEXT = """\n\ndef g():\n"""',
}


def make_package(folder, caller):
    files = {
        "__init__.py": "",
        "unrelated.py": "",
        "maths/__init__.py": "",
        "maths/callee.py": "from app.constants import SCALE",
        "constants.py": "import app.maths.callee as circle",
        "shortcuts/__init__.py": "from ..maths.callee import f",
        "kernels/__init__.py": "",
        "kernels/sibling.py": "from app.maths.callee import f",
        "kernels/caller.py": caller + "\n\n\ndef last():\n    pass\n",
    }
    for name, text in files.items():
        path = folder / "app" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder / "app"


@pytest.mark.parametrize("form", IMPORTS_OF_THE_CALLEE)
def test_every_form_of_import_is_followed(tmp_path, form):
    package = make_package(tmp_path, IMPORTS_OF_THE_CALLEE[form])
    found = reachable_sources("app.kernels.caller", package)
    assert {package / "kernels/caller.py", package / "maths/callee.py", package / "constants.py"} <= found


def test_what_is_not_imported_causes_no_compiling(tmp_path):
    package = make_package(tmp_path, '"""import app.unrelated"""\nimport numpy\nfrom app.maths.callee import f')
    found = reachable_sources("app.kernels.caller", package)
    assert found == {package / "kernels/caller.py", package / "maths/callee.py", package / "constants.py"}


def test_the_digest_of_all_kernels_covers_all_that_they_import():
    with_kernels = [path for path in PACKAGE.rglob("*.py") if "\n@kernel\n" in path.read_text("utf-8")]
    assert with_kernels
    for path in with_kernels:
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        packages = {source.relative_to(PACKAGE).parts[0] for source in reachable_sources(module, PACKAGE)}
        assert packages <= set(KERNEL_PACKAGES), module


def test_a_kernel_is_cached_until_its_callee_changes(tmp_path):
    package = tmp_path / "viewer"
    shutil.copytree(PACKAGE / "base", package / "base", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").write_text("")
    header = "from viewer.base.jit import helper, kernel\n"
    (package / "caller.py").write_text(header + "from . import callee\n@kernel\ndef call():\n    return callee.f()\n")

    def result_and_cache_hits(value):
        (package / "callee.py").write_text(header + f"@helper\ndef f():\n    return {value}\n")
        program = "from viewer.caller import call; print(call(), len(call.stats.cache_hits))"
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        output = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    assert [result_and_cache_hits(value) for value in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]
