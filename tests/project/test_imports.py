"""The modules of `viewer` import each other without circles, even inside functions or for type checking."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("viewer", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # The graph has to see an import inside a function, or it would miss the circles that are easiest to make.
    assert "viewer.trees.analysis.validation" in imports["viewer.trees.tree"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail("an import circle: " + " imports ".join(reversed(error.args[1])))
