"""What each release stores, written anew by its own code.

A pickled scikit-learn model opens only under its own version, so no fixture could
be kept in the repository.
"""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def released(request, tmp_path_factory):
    """Give a function from a commit to a folder with its files and all it stored."""
    packages = sorted(f"{one.name} {one.version}" for one in distributions())
    programs = [path.read_text() for path in sorted(ROOT.glob("tests/released/prog*"))]
    key = hashlib.sha256(repr((sys.version, packages, programs)).encode()).hexdigest()
    kept = getattr(request.config, "cache", None)

    @cache
    def folder_of(commit):
        parent = kept.mkdir(commit) if kept else tmp_path_factory.mktemp(commit)
        if not (final := parent / key[:16]).exists():
            folder = tmp_path_factory.mktemp("released")
            _write(commit, folder)
            staged = shutil.copytree(folder, final.with_suffix(f".{os.getpid()}"))
            if final.exists():  # another worker was quicker
                return folder
            staged.rename(final)
        return final

    return folder_of


@pytest.fixture(scope="session")
def unpack():
    return _unpack


def _unpack(commit, folder):
    paths = ["skfs", "docs", "README.md"]
    command = ["git", "-C", ROOT, "archive", "--format=zip", commit, *paths]
    archive = shutil.which("git") and subprocess.run(command, capture_output=True)
    if not archive or archive.returncode:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs git, and a clone whose history has the release {commit}")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)


def _write(commit, folder):
    _unpack(commit, folder)
    code = f"from tests.released.programs import store; store({commit!r})"
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", code],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"},
        check=True,
    )
