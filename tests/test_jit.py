import importlib.util
import sys

import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile

SOURCE = "from skfs._jit import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Give a function that loads one kernel anew, as another process would."""
    if config.DISABLE_JIT:
        pytest.skip("nothing is compiled")
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    (path := tmp_path / "doubling.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("doubling", path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return load


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("content", [b"", b"not a pickle"])
def test_a_damaged_cache_is_mended(fresh_kernel, tmp_path, damaged, content):
    fresh_kernel()(1)
    (path,) = tmp_path.rglob(damaged)
    path.write_bytes(content)
    assert fresh_kernel()(2) == 4
    again = fresh_kernel()
    assert again(3) == 6 and again.stats.cache_hits


def test_a_cache_that_cannot_be_written_is_done_without(fresh_kernel, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert fresh_kernel()(2) == 4
