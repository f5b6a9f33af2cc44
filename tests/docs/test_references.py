"""What the manual mentions exists: commands that no test can run, their options, and links."""

import re
import subprocess
import tomllib
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

from dyadscope.cli import app
from tests.docs.following import too_long
from tests.docs.manual import PAGES, ROOT, blocks, headings, inline_code, links

NOT_RUN = {
    f"{name}: {' '.join(words)}": words
    for name, page in PAGES.items()
    for block in blocks(page)
    for words in block.commands
    if too_long(words)
}
MENTIONED = {
    f"{name}: {text}": text.split()
    for name, page in PAGES.items()
    for text in inline_code(page)
    if re.match(r"(dyadscope [a-z]|make |python -m |(uv )?pip install )", text)
}


def subcommand(words):
    command, words = get_command(app), list(words)
    while words and hasattr(command, "commands") and words[0].isalpha():
        command = command.commands[words.pop(0)]
    return command, words


def options(words):
    return [word.partition("=")[0] for word in words if word.startswith("--")]


def check_make(words):
    subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)


def check_module(words):
    """Importing a benchmark may start it, so its options are looked for in its source."""
    spec = find_spec(words[1])
    assert spec, f"there is no module {words[1]}"
    if spec.submodule_search_locations:
        assert find_spec(f"{words[1]}.__main__")
    path = Path(spec.origin)
    files = path.parent.glob("*.py") if spec.submodule_search_locations else [path]
    source = "".join(file.read_text(encoding="utf-8") for file in files).replace("_", "-")
    assert not [option for option in options(words) if option[2:].removeprefix("no-") not in source]


def check_install(words):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for extras in re.findall(r"\[(.*)\]", " ".join(words)):
        assert set(extras.split(",")) <= project["optional-dependencies"].keys()


def check_options(words):
    command, rest = subcommand(words)
    known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    assert set(options(rest)) <= {*known, "--help"}


CHECKS = {
    "make": check_make,
    "python": check_module,
    "pip": check_install,
    "uv": check_install,
    "dyadscope": check_options,
}


@pytest.mark.parametrize("where", NOT_RUN | MENTIONED)
def test_a_command_that_is_not_run_names_only_what_exists(where):
    program, *words = (NOT_RUN | MENTIONED)[where]
    CHECKS[program](words)
    if program == "dyadscope" and where in NOT_RUN:
        command, rest = subcommand(words)
        assert not command.make_context(program, rest).args


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_to_a_file_and_a_heading(name):
    page = PAGES[name]
    for link in (link for link in map(urlsplit, links(page)) if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in map(anchor, headings(target)), link.geturl()
