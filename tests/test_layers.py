"""What import-linter cannot hold."""

import sys
from graphlib import TopologicalSorter

import grimp
import pytest


def test_the_shared_rules_need_only_the_standard_library():
    graph = grimp.build_graph("eshkol_common", include_external_packages=True, cache_dir=None)
    rules = graph.find_descendants("eshkol_common") - {"eshkol_common.probe"}
    imported = {name for rule in rules for name in graph.find_modules_directly_imported_by(rule)}
    assert "re" in imported
    assert imported - rules <= sys.stdlib_module_names


@pytest.mark.parametrize("package", ["eshkol", "eshkol_clusterer", "eshkol_serving"])
def test_no_modules_import_each_other_in_a_circle(package):
    """Imports inside functions count. A package's own module only gathers its names."""
    graph = grimp.build_graph(package, cache_dir=None)
    modules = graph.find_descendants(package)
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules) > 10


def test_the_mathematics_counts_no_memory():
    graph = grimp.build_graph("eshkol_clusterer", "eshkol_serving", cache_dir=None)
    counting = graph.find_modules_that_directly_import("eshkol_serving.memory")
    inside = {name for name in counting if name.startswith("eshkol_clusterer.")}
    at_the_door = graph.find_descendants("eshkol_clusterer.api")
    # Joined feedback is part of the reply, whose size only the scores decide.
    assert inside - at_the_door == {"eshkol_clusterer.service.feedback"}
