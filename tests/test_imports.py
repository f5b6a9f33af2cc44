import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["streamer", "processors", "dashboard", "dyadscope"]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def loaded_with(*modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


@pytest.mark.parametrize("layer", LAYERS)
def test_a_package_imports_only_those_below_it(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "tests", "benchmarks"}
    files = list((ROOT / layer).rglob("*.py"))
    assert files
    assert not [(p, name) for p in files for name in imported_packages(p) if name in forbidden]


@pytest.mark.parametrize(
    ("module", "too_heavy"),
    [
        ("dyadscope.cli", {"numpy", "torch", "scipy", "av", "fastapi", "pandas"}),
        ("dyadscope.live.terminal", {"torch", "scipy", "onnxruntime", "parselmouth", "pandas"}),
        (
            "dyadscope.live.server",
            {"torch", "scipy.special", "onnxruntime", "parselmouth", "pandas"},
        ),
    ],
)
def test_a_process_loads_only_what_it_needs_to_start(module, too_heavy):
    assert not too_heavy & loaded_with(module)


def test_what_diart_borrows_from_us_needs_nothing_that_its_environment_lacks():
    worker = ast.parse((ROOT / "benchmarks/speed/workers/diart.py").read_bytes())
    modules = [node.module for node in worker.body if isinstance(node, ast.ImportFrom)]
    loaded = loaded_with(*(module for module in modules if module.startswith("streamer")))
    assert not {"parselmouth", "av", "zmq", "fastapi"} & loaded
