"""Each release's program. Under the released code, ``store`` writes its objects."""

import os
import pickle
from importlib import import_module
from pathlib import Path

import skfs
from tests.released import program1

FIRST, SECOND = "72d6743", "5b9dacc"


def program_of(commit):
    return import_module(f"tests.released.program{[FIRST, SECOND].index(commit) + 1}")


def store(commit):
    """Write each object, its answers and a ``memory`` folder, beside the package."""
    folder, program = Path.cwd(), program_of(commit)
    assert Path(skfs.__file__).is_relative_to(folder), "This is not the released code."
    _save_time(commit)
    record = {"answers": {}, "memory": {}}
    for name, build in program.CASES.items():
        data = pickle.dumps(build())
        (folder / f"{name}.pickle").write_bytes(data)
        record["answers"][name] = program.answers(*pickle.loads(data))
    for name in program1.REMEMBERED:
        selector = program1.remembering(name, folder / "memory")
        record["memory"][name] = program1.answers(selector, program1.X)
    (folder / "record").write_bytes(pickle.dumps(record))


def _save_time(commit):
    """Compile and train less, by the release's private parts. No format changes."""
    if commit == FIRST:
        os.environ["NUMBA_DISABLE_JIT"] = "1"  # on so few rows, Python is quicker
        return
    import_module("skfs.acquisition.network._kernels")  # which alone are compiled
    import_module("skfs._jit").kernel = lambda function, **_: function
    vars(import_module("skfs.acquisition._tuning").TUNING).update(
        first_passes=6,
        later_passes=6,
        stop_samples=3000,
        panel_episodes=200,
        panel_rows=240,
        panel_limits=4,
        calibration_rows=1000,
        network_calibration_rows=500,
        curve_points=40,
        scored_points=10,
    )


def opened(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def recorded(folder, part):
    return pickle.loads((folder / "record").read_bytes())[part]
