"""The benchmarks page: a fixed opening, then one marked section per benchmark."""

import re

OPENING = """\
# Benchmarks

`python -m benchmarks` writes this page, so no figure on it is typed in. Each section
ends with its command, hardware and versions. Unless a section says otherwise, times are
CPU seconds on one thread, and `a ± b` is a mean and a standard deviation over repeats.
`benchmarks/README.md`, in the repository, says how to run and add benchmarks.
"""

# The marker holds the section's place, so that sorting imports no other benchmark.
_SECTION = re.compile(r"<!-- begin (\w+), order (\d+) -->.*?<!-- end \1 -->\n", re.S)


def write_section(page, name, order, markdown):
    """Put one benchmark's section on the page, and leave the others as they are."""
    old = page.read_text(encoding="utf-8") if page.exists() else ""
    sections = {match[1]: (int(match[2]), match[0]) for match in _SECTION.finditer(old)}
    sections[name] = (
        order,
        f"<!-- begin {name}, order {order} -->\n\n{markdown}\n\n<!-- end {name} -->\n",
    )
    texts = [text for _, text in sorted(sections.values())]
    page.write_text("\n".join([OPENING, *texts]), encoding="utf-8")
