"""Every Python block of the manual runs, and prints what the page shows under it."""

import doctest
import re
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
BLOCK = re.compile(r"^```python\n(.*?)^```\s*(?:^```text\n(.*?)^```)?", re.S | re.M)
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@every_page
def test_code_blocks_run_and_show_their_output(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    text = page.read_text(encoding="utf-8")
    scope = {"__name__": "__manual__"}
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        exec(compile("\n" * line + block[1], str(page), "exec"), scope)
        shown, printed = block[2] or "", capsys.readouterr().out
        same = doctest.OutputChecker().check_output(shown, printed, LENIENT)
        assert same, f"The block at line {line} printed:\n{printed}"
    plt.close("all")


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [name for name in targets if not (page.parent / name).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    unlisted = [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme]
    assert unlisted == ["index.md"]
