"""The manual against the repository."""

import re
import runpy

import pytest

from tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_result_tables_are_those_of_the_recorded_runs():
    rebuilt = runpy.run_path(str(ROOT / "docs" / "build.py"))["rebuilt_page"]()
    assert rebuilt == (ROOT / "docs" / "results.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_configs_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    configs = [ROOT / path for path in re.findall(r"configs/[a-z_/]+\.py", text)]
    assert [path for path in links + configs if not path.exists()] == []
