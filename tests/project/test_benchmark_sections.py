"""The benchmarks are not run as tests, so this checks that none of their sections has lost its function."""

import runpy
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_every_section_names_a_function_that_exists():
    tables = runpy.run_path(BENCHMARKS / "run.py")
    for section, target in (tables["SECTIONS"] | tables["ON_REQUEST"]).items():
        module, function = target.split(":")
        assert f"\ndef {function}(options):" in (BENCHMARKS / f"{module}.py").read_text(encoding="utf-8"), section
