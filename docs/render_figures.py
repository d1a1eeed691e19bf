"""Remake the manual's pictures: ``python docs/render_figures.py [page.md ...]``.

Each page's Python blocks are run in order. A picture that follows a block, or its
output, is overwritten with the figure that the block drew.
"""

import re
import sys
from pathlib import Path

from matplotlib import pyplot

BLOCK = re.compile(
    r"^```python\n(.*?)^```\s+(?:```text\n.*?^```\s+)?(?:!\[[^\]]*\]\((\S+\.png)\))?",
    re.M | re.S,
)


def render(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    if not any(picture for _, picture in blocks):
        return
    namespace = {"__name__": "__main__"}
    for code, picture in blocks:
        exec(code, namespace)
        if picture:
            pyplot.savefig(page.parent / picture, dpi=90, metadata={"Software": None})
            pyplot.close("all")


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    for name in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.md")):
        render(Path(name))
