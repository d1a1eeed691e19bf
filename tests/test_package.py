"""The package as a whole: its imports and its tour."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import skfs
from skfs.__main__ import main

MAY_IMPORT = {
    "features": set(),
    "evaluation": {"features"},
    "search": {"evaluation", "features"},
    "selectors": {"search", "evaluation", "features"},
    "acquisition": {"selectors", "evaluation", "features"},
    "lwpr": set(),
    "datasets": set(),
}


def test_importing_loads_nothing_heavy():
    heavy = {"numba", "matplotlib", "distributed", "tqdm.auto", "sklearn.ensemble"}
    heavy.add("skfs.storage._migration")  # only earlier formats need it
    code = f"import sys, skfs; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"[]"


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    root = Path(skfs.__file__).parent
    imported = {
        node.module.partition(".")[0]
        for path in (root / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        and node.level == len(path.relative_to(root).parts)
    }
    allowed = MAY_IMPORT[package] | {"storage"}
    assert {name for name in imported if name[0] != "_"} <= allowed


def test_the_trainer_and_storage_do_not_meet():
    root = Path(skfs.__file__).parent
    for path in (root / "storage").rglob("*.py"):
        assert "acquisition.training" not in path.read_text(encoding="utf-8")
    for path in (root / "acquisition" / "training").rglob("*.py"):
        assert "@record" not in path.read_text(encoding="utf-8")


def test_the_tour(capsys):
    main()
    printed = capsys.readouterr().out
    assert "The same subset" in printed
    assert printed.count("Held-out accuracy 9") == 2
    assert "truly" in printed
