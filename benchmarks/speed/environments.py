"""Each peer's own Python environment, made once in the user's cache folder."""

import subprocess
import sys
import venv
from pathlib import Path

import platformdirs

CACHE = platformdirs.user_cache_path("dyadscope-benchmarks", appauthor=False)
SHARED = "torch==2.13.0 numpy==2.4.6 scipy==1.17.1 scikit-learn==1.9.1"
INSTALLS = {
    "senko": [
        f"{SHARED} senko==0.2.2 silero-vad==6.3 umap-learn==0.6.1 hdbscan==0.8.44 numba==0.68.1"
    ],
    # diart gets what its pipeline imports and what our two networks need, which includes NumPy 2.
    # It also asks for pyannote.audio, torchvision and more, which would only lengthen its start-up.
    "diart": [
        f"{SHARED} pyannote.core==6.1.0 pyannote.metrics==4.3.0 einops==0.8.2 onnxruntime==1.32.0 "
        "matplotlib requests rich tqdm huggingface_hub msgspec platformdirs",
        "--no-deps diart==0.9.2",
    ],
}
"""The arguments of each `pip install`, in order."""


def python_of(peer: str) -> Path:
    """A change to the peer's pins, or an install that was cut short, makes it afresh."""
    folder = CACHE / peer
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    stamp, wanted = folder / "installed.txt", "\n".join([sys.version, *INSTALLS[peer]])
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != wanted:
        print(f"Installing {peer} in {folder}.", file=sys.stderr, flush=True)
        venv.create(folder, clear=True, with_pip=True)
        for arguments in INSTALLS[peer]:
            install = [python, "-m", "pip", "install", "--quiet", *arguments.split()]
            subprocess.run(install, stdout=sys.stderr, check=True)
        stamp.write_text(wanted, encoding="utf-8")
    return python
