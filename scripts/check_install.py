"""Install the last commit as users do, outside the checkout, and run its demo there.

    python scripts/check_install.py                       # wheel and git URL, with pip and uv
    python scripts/check_install.py --python python3.14 --versions newest
    python scripts/check_install.py --versions oldest     # the lower bounds in pyproject.toml
    python scripts/check_install.py --platforms           # only ask where wheels exist

Dependencies may come from wheels alone, so a pass shows that no compiler is needed.
"""

import argparse
import csv
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

PROJECT = Path(__file__).resolve().parent.parent
UV = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv") or ""
PYTHONS = ("3.11", "3.14")
PLATFORMS = {
    "Linux, x86-64": "x86_64-manylinux_2_28",
    "macOS 14, Apple silicon": "aarch64-apple-darwin",
    "Windows, x86-64": "x86_64-pc-windows-msvc",
}
MEASURES = {"ced", "proximity"}
"""One from each process that measures."""
DEMO_SECONDS = 900


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    parser.add_argument("--installer", choices=["pip", "uv"], help="only this one")
    parser.add_argument("--source", choices=["wheel", "git"], help="only this one")
    parser.add_argument(
        "--versions",
        choices=["tested", "newest", "oldest"],
        default="tested",
        help="of the dependencies; tested is the newest that constraints.txt allows",
    )
    parser.add_argument("--platforms", action="store_true", help="resolve for other computers")
    options = parser.parse_args()
    if not UV:
        sys.exit("This needs uv: pip install uv")
    if options.platforms:
        return check_platforms()
    if (options.installer, options.versions) == ("pip", "oldest"):
        parser.error("only uv can choose the oldest versions")

    installers = ["uv"] if options.versions == "oldest" else ["pip", "uv"]
    with tempfile.TemporaryDirectory(prefix="dyadscope-") as scratch:
        clone = Path(scratch, "clone")
        sources = build(clone)
        for installer, source in itertools.product(installers, sources):
            if options.installer in (None, installer) and options.source in (None, source):
                # Many people's home folders have such names.
                home = Path(scratch, "Zoë's home")
                command = install(
                    sources[source],
                    home / "env",
                    clone,
                    installer,
                    options.python,
                    options.versions,
                )
                found = run_demo(command, home)
                print(f"{source}, {installer}, {options.versions} versions: {found}", flush=True)
                shutil.rmtree(home)


def check_platforms() -> None:
    for (name, platform), python in itertools.product(PLATFORMS.items(), PYTHONS):
        run(
            *(UV, "pip", "compile", PROJECT / "pyproject.toml", "--only-binary=:all:"),
            *("--constraint", PROJECT / "constraints.txt"),
            *(f"--python-platform={platform}", f"--python-version={python}"),
            *("--python", sys.executable),
            MACOSX_DEPLOYMENT_TARGET="14.0",
        )
        print(f"{name}, Python {python}: every dependency has a wheel", flush=True)


def build(clone: Path) -> dict[str, str]:
    """What to give an installer, by source. The wheel is built from the source archive."""
    run("git", "clone", PROJECT, clone)
    run(UV, "build", "--python", sys.executable, clone)
    (wheel,) = (clone / "dist").glob("*.whl")
    return {"wheel": str(wheel), "git": f"git+{clone.as_uri()}"}


def install(
    source: str, environment: Path, clone: Path, installer: str, python: str, versions: str
) -> Path:
    """Make a clean environment, and return the command that was installed in it."""
    programs = environment / ("Scripts" if os.name == "nt" else "bin")
    wanted: list[str | Path] = ["--only-binary=:all:", source]
    if versions == "tested":
        wanted += ["--constraint", clone / "constraints.txt"]
    if versions == "oldest":
        wanted += ["--resolution=lowest-direct", "--requirements", clone / "pyproject.toml"]
    if source.startswith("git+"):
        wanted += ["--no-binary=dyadscope"]
    if installer == "pip":
        run(python, "-m", "venv", environment)
        run(programs / "python", "-m", "pip", "install", "--no-compile", *wanted)
    else:
        run(UV, "venv", "--python", python, environment)
        run(UV, "pip", "install", "--python", environment, *wanted)
    return programs / "dyadscope"


def run_demo(command: Path, home: Path) -> str:
    """A first run, in which the models are downloaded too. Says what it found."""
    caches = {"HF_HOME": str(home / "hub"), "XDG_CACHE_HOME": str(home / "cache")}
    arguments = ["demo", "--speed=max", "--no-browser", "--exit", "--port=0", "--out=sessions"]
    said, files = [], 0
    with subprocess.Popen(
        [command, *arguments],
        cwd=home,
        env=environment(**caches),
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        watchdog = threading.Timer(DEMO_SECONDS, demo.kill)
        watchdog.start()
        try:
            for line in demo.stdout or ():
                said.append(line)
                if line.startswith("Dashboard: "):
                    files = fetch_page(line.split()[1])
            demo.wait()
        finally:
            watchdog.cancel()
            demo.kill()
    if demo.returncode or not files:
        sys.exit(f"The demo failed, with status {demo.returncode}:\n{''.join(said)}")

    session = home / "sessions" / "demo"
    readings, affect = rows(session / "measures.csv"), rows(session / "affect.csv")
    if missing := MEASURES - {row["measure"].partition("_")[0] for row in readings if row["z"]}:
        sys.exit(f"The demo stored no {' or '.join(missing)}:\n{''.join(said)}")
    if not affect or not (session / "report.html").is_file():
        sys.exit(f"The demo stored no affect, or no report:\n{''.join(said)}")
    return f"{files} files of the page served, {len(readings)} readings stored"


def fetch_page(address: str) -> int:
    """Fetch the page, all that it links to and each script that those import, and count them."""
    opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    page = opener.open(address, timeout=60).read().decode()
    base, *links = re.findall(r'(?:href|src)="([^"]+)"', page)
    found = [urljoin(urljoin(address, base), link) for link in links]
    for url in found:
        text = opener.open(url, timeout=60).read().decode()
        imported = {urljoin(url, path) for path in re.findall(r'from "(\.[^"]+)"', text)}
        found += imported - set(found)
    return 1 + len(found)


def rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def environment(**more: str) -> dict[str, str]:
    """Without the variable that would let the checkout stand in for what was installed."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | more


def run(*command: str | Path, **variables: str) -> None:
    done = subprocess.run(command, env=environment(**variables), capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout + done.stderr)
        sys.exit(f"This failed: {' '.join(map(str, command))}")


if __name__ == "__main__":
    main()
