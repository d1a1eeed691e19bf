import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile

from skfs import _numba
from skfs._jit import POLICY, Kernel, KernelPolicy, NotCompiled, compiling, setting

SOURCE = """
import numpy as np
from skfs._jit import kernel

@kernel
def add(x, y):
    return x + y

@kernel
def double(x):
    return add(x, x) + add(0, 0)

@kernel
def pair(x):
    return x, x

@kernel
def spin(out, n):
    for i in range(n):
        out[0] += np.sin(i)
    return out
"""

pytestmark = pytest.mark.skipif(config.DISABLE_JIT, reason="nothing is compiled")


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Give a function that loads some kernels anew, as another process would."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    (path := tmp_path / "kernels.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("kernels", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernels", module)
        spec.loader.exec_module(module)
        return module

    return load


@pytest.mark.parametrize(("damaged", "content"), [("*.nbi", b""), ("*.nbc", b"junk")])
def test_a_damaged_cache_is_mended(fresh, tmp_path, damaged, content):
    fresh().add(1, 1)
    (path,) = tmp_path.rglob(damaged)
    path.write_bytes(content)
    assert fresh().add(2, 2) == 4
    again = fresh().add
    assert again(3, 3) == 6 and again.dispatcher.stats.cache_hits


def test_a_cache_that_cannot_be_written_is_done_without(fresh, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert fresh().add(2, 2) == 4


@pytest.mark.parametrize("in_one_piece", [_numba._IN_ONE_PIECE, False])
def test_a_compilation_says_so_once(fresh, tmp_path, capsys, monkeypatch, in_one_piece):
    monkeypatch.setattr(_numba, "_IN_ONE_PIECE", in_one_piece)
    with compiling(verbose=1):
        kernels = fresh()
        assert (kernels.double(2), kernels.double(2.5)) == (4, 5)
    assert capsys.readouterr().out.count("Compiling") == 1
    assert len(list(tmp_path.rglob("*.nbi"))) == 1
    with compiling(verbose=1):
        assert fresh().double(3) == 6
    assert not capsys.readouterr().out


def test_a_policy_that_does_not_compile_still_takes_what_is_on_disk(fresh):
    class Interpreting(KernelPolicy):
        def before_interpreting(self):
            pass

    fresh().add(1, 1)
    kernels = fresh()
    with setting(POLICY, KernelPolicy(compiles=False)):
        assert kernels.add(2, 2) == 4
        with pytest.raises(NotCompiled):
            kernels.double(2)
    with setting(POLICY, Interpreting(compiles=False)):
        assert kernels.double(2) == 4
    assert not kernels.double.dispatcher.signatures
    assert Kernel.numba_is_ready


def test_a_fit_keeps_what_an_outer_context_asked_for():
    with compiling(at_once=True, verbose=1), compiling():
        assert POLICY.get().at_once and POLICY.get().verbose


def test_the_cache_is_found_without_numba(fresh, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", config.CACHE_DIR)
    fresh().add(1, 1)
    assert fresh().add._may_be_on_disk and not fresh().double._may_be_on_disk


def test_a_result_that_ctrl_c_could_break_is_refused(fresh):
    assert fresh().pair(1) == (1, 1)
    with pytest.raises(TypeError, match="not safe from Ctrl-C"):
        fresh().pair(np.ones(1))


SIGNALLED = """
import os, signal, threading, time
import numpy as np
from numba.core import event
from sklearn.naive_bayes import GaussianNB
from skfs import SequentialFeatureSelector
from skfs.evaluation.exact.models.bayes import _gaussian_kernels
import kernels

signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt(after=0.0):
    threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT)).start()

def interrupted(work):
    try:
        work()
    except KeyboardInterrupt:
        return True

class OnCompiling(event.Listener):
    resumed = threading.Event()
    def on_start(self, _):
        if not self.resumed.is_set():
            interrupt()
            self.resumed.wait(60)
    def on_end(self, _):
        pass

out = np.zeros(1)
with event.install_listener("numba:compile", OnCompiling()) as listener:
    assert interrupted(lambda: kernels.spin(out, 1))
    listener.resumed.set()
    kernels.spin(out, 1)

def spin(after):
    interrupt(after)
    while True:
        kernels.spin(out, 10_000)

assert all(interrupted(lambda: spin(at / 10_000)) for at in range(30))

rng = np.random.default_rng(0)
X = rng.normal(size=(5_000, 40))
y = X[:, 7] + rng.normal(size=len(X)) > 0
real, n_calls = _gaussian_kernels.log_joint, 0

def log_joint(*arguments):
    global n_calls
    n_calls += 1
    if n_calls == 12:  # the first step is complete
        interrupt(0.002)
        while True:
            real(*arguments)
    return real(*arguments)

_gaussian_kernels.log_joint = log_joint
selector = SequentialFeatureSelector(GaussianNB(), n_features_to_select=30)
assert interrupted(lambda: selector.fit(X, y))
print(selector.engine_, selector.stop_reason_, selector.n_fits_, selector.support_[7])
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_while_compiling_and_in_kernels_keeps_the_best_subset(tmp_path):
    (tmp_path / "kernels.py").write_text(SOURCE)
    (tmp_path / "main.py").write_text(SIGNALLED)
    command = [sys.executable, str(tmp_path / "main.py")]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert ran.stdout.split() == ["gaussian_nb", "interrupted", "0", "True"]
