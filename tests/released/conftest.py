"""What the release stores, written anew by the released code.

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
from importlib.metadata import distributions
from pathlib import Path

import pytest

RELEASE = "72d6743"
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def released(request, tmp_path_factory):
    """Give a folder with the released package, and all that it stored."""
    packages = sorted(f"{one.name} {one.version}" for one in distributions())
    inputs = (sys.version, packages, Path(__file__).with_name("program.py").read_text())
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    cache = getattr(request.config, "cache", None)
    kept = (cache.mkdir(RELEASE) if cache else tmp_path_factory.mktemp(RELEASE)) / key
    if not kept.exists():
        folder = tmp_path_factory.mktemp("released")
        _write(folder)
        staged = kept.with_suffix(f".{os.getpid()}")
        shutil.copytree(folder, staged)
        if kept.exists():  # another worker was quicker
            return folder
        staged.rename(kept)
    return kept


def _write(folder):
    command = ["git", "-C", ROOT, "archive", "--format=zip", RELEASE, "skfs"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.fail(
            f"These tests need the commit {RELEASE}: run them in a clone with its "
            f"whole history. git said: {archive.stderr.decode()}"
        )
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    code = f"from tests.released.program import store; store({str(folder)!r})"
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", code],
        cwd=folder,
        # On so few rows, Python is quicker than compiling.
        env={**os.environ, "PYTHONPATH": str(ROOT), "NUMBA_DISABLE_JIT": "1"},
        check=True,
    )
