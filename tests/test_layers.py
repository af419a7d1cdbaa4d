"""Imports run one way."""

import ast
from graphlib import TopologicalSorter

import pytest

from tests.corpus import ROOT

LAYERS = [
    ["errors", "topology"],
    ["files", "lifetime", "tensorflow_process"],
    ["ir", "dsl"],
    ["ops"],
    ["analysis"],
    ["transforms"],
    ["rewrite", "options", "results"],
    ["egraph", "interpreter"],
    ["translate"],
    ["extract"],
    ["optimize"],
    ["equiv", "formats"],
    ["passes", "runtime"],
    ["api"],
    ["authoring", "lab"],
    ["cli", "pytest_plugin"],
    ["__init__", "__main__"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
SOURCES = sorted([*ROOT.glob("saturate/**/*.py"), *ROOT.glob("dsl/**/*.py")])


def imports(path):
    """The modules that a file imports when it runs, in functions too."""
    pending = [ast.parse(path.read_text(encoding="utf-8"))]
    for node in pending:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            pending += ast.iter_child_nodes(node)


def layer(parts):
    return "dsl" if parts[0] == "dsl" else parts[1].removesuffix(".py")


def test_no_layer_imports_a_higher_one():
    faults = []
    for path in SOURCES:
        own = layer(path.relative_to(ROOT).parts)
        for name in imports(path):
            if name.startswith(("saturate.", "dsl.")) and name != "saturate.__version__":
                other = layer(name.split("."))
                if other != own and LEVEL[other] >= LEVEL[own]:
                    faults.append(f"{path.relative_to(ROOT)} imports {name}")
    assert faults == []


def test_no_module_imports_itself_by_way_of_others():
    paths = {path.relative_to(ROOT).with_suffix(""): path for path in SOURCES}
    modules = {".".join(key.parts).removesuffix(".__init__"): path for key, path in paths.items()}
    graph = {
        module: {
            name if name in modules else name.rpartition(".")[0]
            for name in imports(path)
            if name != "saturate.__version__"
        }
        for module, path in modules.items()
    }
    TopologicalSorter(graph).prepare()  # its error lists a cycle


@pytest.mark.parametrize(
    ("library", "homes"),
    [
        ("egglog", ["saturate/egraph"]),
        ("lark", ["dsl"]),
        ("tensorflow", ["saturate/formats/protobuf", "saturate/lab", "saturate/runtime"]),
        ("click", ["saturate/cli"]),
    ],
)
def test_a_library_stays_in_its_place(library, homes):
    users = [p for p in SOURCES if any(n.split(".")[0] == library for n in imports(p))]
    assert [p for p in users if not any(p.is_relative_to(ROOT / home) for home in homes)] == []
