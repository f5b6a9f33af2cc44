import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_licences_page_names_each_dependency_and_no_other():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    required = project["dependencies"] + [r for x in extras if x != "dev" for r in extras[x]]
    page = (ROOT / "docs" / "licences.md").read_text(encoding="utf-8")
    section = page.partition("## Libraries")[2].partition("\n## ")[0]
    named = set(re.findall(r"`([\w.-]+)`(?! extra)", section))
    assert named == {re.match(r"[\w.-]+", requirement)[0] for requirement in required}
