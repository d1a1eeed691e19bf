"""Every Python block of the manual runs, and prints what the page shows under it.

Words must match, apart from white space. A number may be off by a tenth of itself, or
by three in its last decimal. A block that starts with the comment ``# varies`` prints
something whose very shape depends on the machine, such as a learned tree: it must
print something, and should assert what the page says of it. A page whose first line
is ``<!-- needs: package -->`` is skipped without that package.
"""

import re
from pathlib import Path

import pytest

from tests.manual import VARIES, agrees, run_blocks

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@every_page
def test_code_blocks_run_and_show_their_output(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line, code, shown in run_blocks(page):
        printed = capsys.readouterr().out
        same = printed if code.startswith(VARIES) else agrees(shown, printed)
        assert same, f"The block at line {line} printed:\n{printed}"


def test_outputs_are_compared_within_a_tolerance():
    assert agrees("x1 costs 10.0, and gains 0.01", "x1  costs 10.9, and gains -0.01")
    for other in ("x2 has 4 of 0.80", "x1 has 5 of 0.80", "x1 has 4 of 0.70", "x1"):
        assert not agrees("x1 has 4 of 0.80", other)


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [name for name in targets if not (page.parent / name).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    unlisted = [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme]
    assert unlisted == ["index.md"]
