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
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not too_heavy & set(loaded)
