"""Running the Python blocks of a page, and comparing what they print."""

import math
import re
from importlib.util import find_spec

import matplotlib
import matplotlib.pyplot as plt
import pytest

BLOCK = re.compile(r"^```python\n(.*?)^```\s*(?:^```text\n(.*?)^```)?", re.S | re.M)
NUMBER = re.compile(r"((?<![\w.])[-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?)")
VARIES = "# varies"


def run_blocks(page):
    """Run each block in turn, and yield its line, its code and the text under it."""
    matplotlib.use("agg")
    text, scope = page.read_text(encoding="utf-8"), {"__name__": "__manual__"}
    if (needs := re.match(r"<!-- needs: (\w+) -->", text)) and not find_spec(needs[1]):
        pytest.skip(f"needs {needs[1]}")
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start(1))
        exec(compile("\n" * line + block[1], str(page), "exec"), scope)
        yield line, block[1], block[2] or ""
    plt.close("all")


def agrees(shown, printed):
    """Compare words exactly, and numbers within a tolerance."""
    shown, printed = NUMBER.split(shown), NUMBER.split(printed)
    words = [["".join(part.split()) for part in text[::2]] for text in (shown, printed)]
    return words[0] == words[1] and all(map(_close, shown[1::2], printed[1::2]))


def _close(shown, printed):
    decimals = len(shown.partition(".")[2])
    slack = 3.01 * 10.0**-decimals if decimals else 0
    return math.isclose(float(shown), float(printed), rel_tol=0.1, abs_tol=slack)
