"""The benchmarks page: a summary written by hand, then a section per benchmark."""

import re

# The marker holds the section's place, so that sorting imports no other benchmark.
_SECTION = re.compile(r"<!-- begin (\w+), order (\d+) -->.*?<!-- end \1 -->\n", re.S)


def write_section(page, name, order, markdown):
    """Put one benchmark's section on the page, and leave the rest as it is."""
    old = page.read_text(encoding="utf-8") if page.exists() else "# Benchmarks\n\n"
    sections = {match[1]: (int(match[2]), match[0]) for match in _SECTION.finditer(old)}
    sections[name] = (
        order,
        f"<!-- begin {name}, order {order} -->\n\n{markdown}\n\n<!-- end {name} -->\n",
    )
    texts = [text for _, text in sorted(sections.values())]
    opening = old.partition("<!-- begin")[0]
    page.write_text(opening + "\n".join(texts), encoding="utf-8")
