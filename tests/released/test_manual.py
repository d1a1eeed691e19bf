"""The programs of the released manual still run, and their assertions hold."""

from pathlib import Path

import pytest

from tests.manual import BLOCK, run_blocks
from tests.released.programs import SECOND

ROOT = Path(__file__).parents[2]
PAGES = [
    "README",
    "acquisition",
    "boosters",
    "choosing",
    "engines",
    "example-credit",
    "example-digits",
    "example-messy-frame",
    "frames",
    "live-use",
    "long-runs",
    "lwpr",
    "paper-1994",
    "paper-2011",
    "plots",
    "races",
    "searches",
    "selecting",
]


@pytest.fixture(scope="module")
def pages(unpack, tmp_path_factory):
    unpack(SECOND, folder := tmp_path_factory.mktemp("manual"))
    return {page.stem: page for page in folder.rglob("*.md") if code_of(page)}


def code_of(page):
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    return [block[1] for block in BLOCK.finditer(text)]


def test_every_page_with_code_is_listed(pages):
    assert set(pages) == set(PAGES)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", PAGES)
def test_a_released_page_runs(pages, name, tmp_path, monkeypatch):
    if code_of(pages[name]) == code_of(ROOT / "docs" / f"{name}.md"):
        pytest.skip("today's page has the same code, and its test runs it")
    monkeypatch.chdir(tmp_path)
    assert len(list(run_blocks(pages[name]))) == len(code_of(pages[name]))
