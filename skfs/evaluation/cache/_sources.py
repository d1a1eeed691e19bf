"""A digest of the source files of the user's own code.

The rule errs toward scoring again: it takes a file, the whole of every package of the
user's own that the file imports, anywhere in it, and so on from there.
"""

import hashlib
import re
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from ..._origins import is_installed, is_installed_path

# It may match within a string too, which can only add files.
_IMPORT = re.compile(
    r"\bfrom\s+([\w.]+)[\s\\]+import\b|(?:^|[;:])[ \t]*import\b((?:\\\s+|[\w., \t])+)",
    re.M,
)


def source_digest(files: Iterable[str | None], modules: Iterable[str]) -> str:
    """Digest these files and modules, with all of the user's own that they import."""
    pending = [Path(file) for file in files if file]
    names = {module.partition(".")[0] for module in modules}
    seen: set[str] = set()
    digests: dict[Path, str] = {}
    while pending or names:
        pending += [path for name in names for path in _own_files(name)]
        seen |= names
        names = set()
        for path in pending:
            if path not in digests and path.is_file():
                source = path.read_bytes()
                digests[path] = hashlib.sha256(source).hexdigest()
                for found in _IMPORT.findall(source.decode(errors="replace")):
                    names |= set(re.findall(r"(?<![.\w])\w+", " ".join(found))) - seen
        pending = []
    return " ".join(sorted(set(digests.values())))


def _own_files(name: str) -> list[Path]:
    """List the files of a top-level module or package, without importing it."""
    if name in sys.modules:
        if is_installed(name):
            return []
        own = vars(sys.modules[name])
        file, folders = own.get("__file__"), own.get("__path__")
    elif name and (spec := find_spec(name)):
        file, folders = spec.origin, spec.submodule_search_locations
    else:
        return []
    if folders is None:
        return [Path(file)] if file and not is_installed_path(file) else []
    own_folders = (Path(one) for one in folders if not is_installed_path(one))
    return [path for folder in own_folders for path in folder.rglob("*.py")]
