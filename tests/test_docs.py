"""The snippets of each page run, in order, as one script."""

import pathlib
import re
import runpy

import pytest

from docs import write_api
from docs.snippets import script_of

ROOT = pathlib.Path(__file__).parents[1]
INDEX = ROOT / "docs" / "README.md"
MANUAL = sorted(set(INDEX.parent.rglob("*.md")) - {INDEX})
PAGES = [ROOT / "README.md", INDEX, *MANUAL]


def name(page):
    return page.relative_to(ROOT).as_posix()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page.read_text())], ids=name)
def test_snippets(page, tmp_path, monkeypatch, capsys):
    if re.search(r"\b(torch|DQN|PPO)\b", script_of(page.read_text())):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "snippets.py"
    script.write_text(script_of(page.read_text()))
    names = runpy.run_path(str(script), run_name="__main__")
    assert {"sim", "analysis"} & set(names)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links(page):
    for file, section in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / file if file else page
        assert linked.exists()
        assert not section or section in anchors(linked)


def test_the_reference_is_up_to_date():
    pytest.importorskip("stable_baselines3")
    assert write_api.PAGE.read_text(encoding="utf-8") == write_api.page(), "run python -m docs.write_api"


@pytest.mark.parametrize("index", [ROOT / "README.md", INDEX], ids=name)
def test_every_page_is_listed(index):
    links = [f"({page.relative_to(index.parent).as_posix()})" for page in MANUAL]
    assert [link for link in links if link not in index.read_text()] == []


def test_the_benchmarks_that_are_named_exist():
    named = {found for page in PAGES for found in re.findall(r"-m (benchmarks\.[\w.]*\w)", page.read_text())}
    assert named and [module for module in named if not (ROOT / f"{module.replace('.', '/')}.py").exists()] == []
