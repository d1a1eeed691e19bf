import sys
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import benchmarks
from benchmarks import _data
from benchmarks.__main__ import main
from benchmarks._format import markdown_table, spread
from benchmarks._prices import TURNEY

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs the data folder")

MODULES = {
    "early": "report.text('one')",
    "late": "report.table({'Set': n, 'Rows': len(X)} "
    "for n, X, y in report.load_each(['pima', 'iris']))",
    "drawn": "from matplotlib.figure import Figure; report.figure(Figure(), 'a', 'A')",
    "needy": "report.require('no-such-package')",
}


@pytest.fixture
def results(tmp_path, monkeypatch):
    """Swap the real benchmarks for the small ones above."""
    for name, body in MODULES.items():
        source = f"TITLE = {name.title()!r}\ndef run(report): {body}"
        (tmp_path / f"{name}.py").write_text(source)
    (tmp_path / "pima.csv").write_text("a,class\n1,x\n2,y\n")
    (tmp_path / "results").mkdir()
    monkeypatch.setattr(benchmarks, "__path__", [str(tmp_path)])
    yield tmp_path / "results"
    for name in MODULES:
        sys.modules.pop(f"benchmarks.{name}", None)


def test_a_run_rewrites_only_its_own_page(results):
    main(["late", "--data", str(results.parent)], results)
    assert "benchmarks.early" not in sys.modules
    for _ in range(2):
        main(["drawn", "early", "needy"], results)
    assert sorted(page.stem for page in results.glob("*.md")) == [
        "drawn",
        "early",
        "late",
    ]
    page = (results / "late.md").read_text(encoding="utf-8")
    assert page.startswith("# Late")
    assert "| pima | 2 |" in page
    assert "Left out: the data folder has no holte/iris.csv" in page
    assert "Smith et al." in page
    assert "`python -m benchmarks --data FOLDER late`" in page
    assert str(results.parent) not in page
    assert (results / "images" / "drawn-a.png").exists()


def test_quick_mode_only_prints_and_loads_nothing(results, capsys):
    main(["--quick", "early", "drawn", "needy"], results)
    assert "no-such-package is not installed" in capsys.readouterr().out
    assert not list(results.iterdir())
    with pytest.raises(RuntimeError, match="Quick mode must not load 'pima'"):
        main(["--quick", "late"], results)


def test_an_unknown_name_lists_the_known_ones(results, capsys):
    with pytest.raises(SystemExit):
        main(["erly"], results)
    assert "choose from drawn, early" in capsys.readouterr().err


def test_formatting():
    assert spread([1, 2, 3], unit="%") == "2.0 ± 1.0%"
    assert spread([1234.5], digits=2) == "1,234.50"
    table = markdown_table([{"a": "x|y"}, {"b": 2}])
    assert table == "| a | b |\n| --- | --- |\n| x\\|y |  |\n|  | 2 |"


def test_openml_tables_are_shaped_like_the_files(monkeypatch):
    X = pd.DataFrame({"a": ["1", "2", "3"], "b": ["u", "v", "u"]}, dtype="category")
    kinds = ["build wind float", "tableware", "vehic wind non-float"]
    y = pd.Series(kinds, dtype="category", name="Type")
    monkeypatch.setattr(_data, "fetch_openml", lambda **_: (X, y))
    loaded, labels = _data.load("glass2")
    assert_frame_equal(loaded, pd.DataFrame({"a": [1, 3], "b": ["u", "u"]}))
    assert list(labels) == ["float", "non-float"]
    with pytest.raises(_data.Unavailable, match="pass --data"):
        _data.load("colon")


@needs_data
def test_every_set_has_its_file():
    assert [s.file for s in _data.SETS.values() if not (DATA / s.file).exists()] == []


@needs_data
@pytest.mark.parametrize("name", TURNEY)
def test_prices_are_the_published_ones(name):
    (file,) = (DATA / "costs").glob(f"*{name}-costs.csv")
    published = pd.read_csv(file, index_col="feature")
    costs = pd.Series(TURNEY[name]["costs"])
    assert list(costs.items()) == list(published["discounted_cost"].items())
    for charge, columns in TURNEY[name]["shared_costs"].values():
        costs[columns] += charge
    assert list(costs) == pytest.approx(list(published["cost"]))
