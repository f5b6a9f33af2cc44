"""The code in the README and the pages under docs/."""

import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


class Block(NamedTuple):
    language: str
    filename: str | None
    """What follows the language on the opening fence."""
    code: str

    @property
    def commands(self):
        """The words of each line of a shell block."""
        lines = self.code.replace("\\\n", "").splitlines() if self.language == "sh" else ()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks(page):
    """Every block of code. One that names no language, as an indented one cannot, is shell."""
    found = []
    for token in _tokens(page):
        if token.type in ("fence", "code_block"):
            language, _, filename = token.info.partition(" ")
            found.append(Block(language or "sh", filename or None, token.content))
    return found


def inline_code(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    return [target for t in _inline(page) if (target := t.attrGet("href") or t.attrGet("src"))]


def headings(page):
    tokens = _tokens(page)
    return [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
