"""Scores on disk, for ``memory=``.

The format, version 1: ``<memory>/skfs-scores-1/<problem fingerprint>/`` holds one
``.log`` file per fit that wrote anything, so writers never meet and need no lock.
Each line is ``<crc32> <key> <base64 of little-endian float64 values>``. A line whose
checksum fails, as after a kill in mid-write, is passed over.
"""

import base64
import errno
import hashlib
import os
import uuid
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from ..._checks import reject
from ..._warn import warn
from .._problem import Problem
from ..splits._folds import Folds
from ._fingerprint import problem_fingerprint


def memory_folder(memory: Any) -> Path | None:
    """Give the folder that ``memory`` names, if it names one."""
    location = memory.location if isinstance(memory, joblib.Memory) else memory
    if location is None:
        return None
    if not isinstance(location, str | os.PathLike):
        raise reject("memory", memory, "a folder's path, a joblib.Memory or None")
    return Path(location).expanduser()


class ScoreStore:
    """Arrays by kind, columns and split, shared by all fits of one problem."""

    def __init__(self, folder: Path, problem: Problem, folds: Folds) -> None:
        self._folder = folder / "skfs-scores-1" / problem_fingerprint(problem)
        self._writable = True
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            if error.errno in (errno.ENOTDIR, errno.EEXIST):
                raise ValueError(
                    f"memory={str(folder)!r} cannot be used ({error.strerror}). Name a "
                    "folder that can be written to."
                ) from error
            self._stop_writing(error)
        self._own = self._folder / f"{uuid.uuid4().hex}.log"
        self._folds = folds
        self._split_ids: dict[int, str] = {}
        self._values: dict[bytes, bytes] = {}
        self._read_up_to: dict[Path, int] = {}

    def key(self, kind: str, columns: np.ndarray, split: int) -> bytes:
        """Name an entry by content, so that other groupings and searches find it."""
        if split not in self._split_ids:
            train, test = self._folds.splits[split]
            self._split_ids[split] = _short_hash(train, [-1], test)
        return f"{kind}:{_short_hash(columns)}:{self._split_ids[split]}".encode()

    def refresh(self) -> None:
        """Take in what other fits have written since the last look."""
        with suppress(OSError):  # what cannot be read is scored again
            for path in sorted(self._folder.glob("*.log")):
                if path != self._own:
                    self._read(path)

    def _read(self, path: Path) -> None:
        with suppress(OSError), path.open("rb") as file:
            file.seek(self._read_up_to.get(path, 0))
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._read_up_to[path] = self._read_up_to.get(path, 0) + len(line)
                checksum, _, entry = line[:-1].partition(b" ")
                if checksum == b"%08x" % zlib.crc32(entry):
                    key, _, text = entry.partition(b" ")
                    self._values[key] = base64.b64decode(text)

    def get(self, key: bytes) -> np.ndarray | None:
        """Give what another fit stored under ``key``, if any did."""
        data = self._values.get(key)
        return None if data is None else np.frombuffer(data, dtype="<f8")

    def put(self, entries: Iterable[tuple[bytes, Any]]) -> None:
        """Append entries, and hand them to the operating system at once."""
        if not self._writable:
            return
        try:
            with self._own.open("ab") as file:
                for key, values in entries:
                    data = np.asarray(values, dtype="<f8").tobytes()
                    entry = key + b" " + base64.b64encode(data)
                    file.write(b"%08x %s\n" % (zlib.crc32(entry), entry))
        except OSError as error:
            self._stop_writing(error)

    def _stop_writing(self, error: OSError) -> None:
        self._writable = False
        warn(
            f"memory={str(self._folder.parents[1])!r} cannot be written to "
            f"({error.strerror or error}). The search goes on without storing scores."
        )


def _short_hash(*positions: Any) -> str:
    data = np.concatenate(positions).astype("<i8").tobytes()
    return hashlib.blake2b(data, digest_size=12).hexdigest()
