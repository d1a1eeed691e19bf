"""Results as Markdown."""

import numpy as np


def spread(values, digits=1, unit=""):
    """Write the mean and the sample standard deviation, as in "87.4 ± 0.6"."""
    mean = f"{np.mean(values):,.{digits}f}"
    if np.size(values) == 1:
        return mean + unit
    return f"{mean} ± {np.std(values, ddof=1):,.{digits}f}{unit}"


def markdown_table(rows):
    """Lay out one {heading: cell} per row. A cell that a row lacks stays empty."""
    rows = list(rows)
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [
        headings,
        ["---"] * len(headings),
        *([row.get(heading, "") for heading in headings] for row in rows),
    ]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |"
        for line in lines
    )


def lead(differences, digits=1):
    """Write a mean of paired differences and its standard error: "+1.2 (0.4)"."""
    error = np.std(differences, ddof=1) / np.sqrt(len(differences))
    return f"{np.mean(differences):+.{digits}f} ({error:.{digits}f})"
