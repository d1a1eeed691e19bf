"""What a benchmark is handed: its mode, its data and a place for its results."""

import importlib.metadata
import inspect
import os
import platform
import re
from pathlib import Path

from benchmarks._data import SETS, Unavailable, load
from benchmarks._format import markdown_table

_ALWAYS_LISTED = ("skfs", "scikit-learn", "numpy", "scipy", "numba")


class Report:
    """Collects one benchmark's page, and prints each part as it comes."""

    def __init__(self, name, *, quick, folder=None):
        self.name = name
        self.quick = quick
        self._folder = folder
        self._blocks = []
        self._figures = {}
        self._credits = {}
        self._versions = {}
        self.require(*_ALWAYS_LISTED)

    def require(self, *packages):
        """List these packages' versions, or skip the benchmark if one is absent."""
        for package in packages:
            try:
                self._versions[package] = importlib.metadata.version(package)
            except importlib.metadata.PackageNotFoundError:
                raise Unavailable(f"{package} is not installed.") from None

    def load(self, name):
        """Return a public set as (X, y), or skip the benchmark if it is not there."""
        if self.quick:
            raise RuntimeError(
                f"Quick mode must not load {name!r}: use bundled or generated data."
            )
        X, y = load(name, self._folder)
        self._credits.setdefault(SETS[name].credit, {})[name] = None
        return X, y

    def load_each(self, names):
        """Yield (name, X, y), and leave a note for each set that is not there."""
        for name in names:
            try:
                X, y = self.load(name)
            except Unavailable as reason:
                self.text(f"Left out: {reason}")
            else:
                yield name, X, y

    def text(self, markdown):
        """Add Markdown, which may be indented like a docstring."""
        self._blocks.append(inspect.cleandoc(markdown))
        print(self._blocks[-1], end="\n\n", flush=True)

    def table(self, rows):
        """Add a table, from one {heading: cell} per row."""
        self.text(markdown_table(rows))

    def figure(self, figure, name, description):
        """Add a matplotlib figure, to be saved as images/<benchmark>-<name>.png."""
        path = f"images/{self.name}-{name}.png"
        self._figures[path] = figure
        self.text(f"![{description}]({path})")

    def save_figures(self, folder):
        for path, figure in self._figures.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(folder / path, dpi=110, bbox_inches="tight")

    def markdown(self):
        """Return the page's body, closed by how it was made."""
        option = "" if self._folder is None else " --data FOLDER"
        versions = ", ".join(" ".join(pair) for pair in self._versions.items())
        closing = [
            f"- Command: `python -m benchmarks{option} {self.name}`",
            f"- Hardware: {_processor()}, {os.cpu_count()} cores, {platform.system()}",
            f"- Versions: Python {platform.python_version()}, {versions}",
        ]
        if self._credits:
            credits = "; ".join(
                f"{', '.join(names)} ({credit})"
                for credit, names in self._credits.items()
            )
            closing.append(f"- Data: {credits}")
        return "\n\n".join([*self._blocks, "\n".join(closing)])


def _processor():
    # On Linux, platform.processor() does not give the model.
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return model[1] if model else platform.processor() or platform.machine()
