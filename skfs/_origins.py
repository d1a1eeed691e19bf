"""Telling installed libraries from the user's own code."""

import site
import sys
from pathlib import Path


def is_installed(module_name: str) -> bool:
    """Tell whether a module is Python's, skfs's, or in a folder that pip installs to.

    A package installed as editable is not: its files are still being changed.
    """
    package = module_name.partition(".")[0]
    file = getattr(sys.modules.get(module_name), "__file__", None)
    if package == "__main__":
        return False
    if package == "skfs" or (file is None and package in sys.stdlib_module_names):
        return True
    if file is None:  # a compiled part, which goes by its package; or a notebook
        return package != module_name and is_installed(package)
    return is_installed_path(file)


def is_installed_path(path: str) -> bool:
    """Tell whether a file is in Python's own folder or in one that pip installs to."""
    folders = [*site.getsitepackages(), str(Path(site.__file__).parent)]
    file = Path(path)
    return "site-packages" in file.parts or any(map(file.is_relative_to, folders))
