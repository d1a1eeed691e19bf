"""The public data sets, from a folder or from OpenML, with their credits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import fetch_openml

from benchmarks._prices import TURNEY


class Unavailable(Exception):
    """A data set or a package that a benchmark needs is not to be had."""


@dataclass(frozen=True)
class Source:
    file: str
    openml_id: int | None
    credit: str
    # Turns OpenML's table, whose last column is the target, into the file's.
    adapt: Callable = lambda table: table


def _rows(start, stop):
    return lambda table: table.iloc[start:stop]


def _without(*columns):
    return lambda table: table.drop(columns=list(columns), errors="ignore")


def _named_as_priced(name, *unpriced):
    columns = [*TURNEY[name]["costs"], *unpriced, "class"]
    return lambda table: table.set_axis(columns, axis="columns")


def _window_glass(table):
    kind = table.pop(table.columns[-1]).str.extract("wind (.*)", expand=False)
    return table.assign(kind=kind).dropna()


_LJUBLJANA = "M. Zwitter and M. Soklic, Institute of Oncology, Ljubljana"
_GARVAN = "Garvan Institute, Sydney, and Ross Quinlan"
_GLASS = "B. German, Home Office Forensic Science Service"
_VOTE = "Congressional Quarterly Almanac, 1984; Jeff Schlimmer"
_MONKS = "Sebastian Thrun et al., 1991"
_CORRAL = "George John, Ron Kohavi and Karl Pfleger, 1994"
_THYROID = f"{_GARVAN}; prepared by Schiffmann, Joost and Werner"
_MNIST = "Yann LeCun, Corinna Cortes and Christopher Burges, from NIST data"
_MODELDATA = "from R's modeldata"

SETS = {
    "breast-cancer": Source("holte/breast-cancer.csv", 13, _LJUBLJANA),
    "chess": Source("holte/chess.csv", 3, "Alen Shapiro, coded by Rob Holte"),
    "glass": Source("holte/glass.csv", 41, _GLASS),
    "glass2": Source("holte/glass2.csv", 41, _GLASS, _window_glass),
    "heart": Source(
        "holte/heart.csv",
        49,
        "Robert Detrano, V.A. Medical Center, Long Beach, and Cleveland Clinic",
        _named_as_priced("heart"),
    ),
    "hepatitis": Source(
        "holte/hepatitis.csv",
        55,
        "Gail Gong, Carnegie Mellon University, through Bojan Cestnik",
        _named_as_priced("hepatitis"),
    ),
    "horse-colic": Source(
        "holte/horse-colic.csv",
        27,
        "Mary McLeish and Matt Cecile, University of Guelph",
    ),
    # OpenML's "hypothyroid" and "sick" hold other patients.
    "hypothyroid": Source("holte/hypothyroid.csv", None, _GARVAN),
    "iris": Source("holte/iris.csv", 61, "Edgar Anderson and R. A. Fisher, 1936"),
    "labor": Source("holte/labor.csv", 4, "Labour Canada; Stan Matwin"),
    "lymphography": Source("holte/lymphography.csv", 10, _LJUBLJANA),
    "mushroom": Source(
        "holte/mushroom.csv", 24, "Jeff Schlimmer, from the Audubon Society Field Guide"
    ),
    "sick-euthyroid": Source("holte/sick-euthyroid.csv", None, _GARVAN),
    "soybean-small": Source(
        "holte/soybean-small.csv", None, "R. S. Michalski; Doug Fisher"
    ),
    "vote": Source("holte/vote.csv", 56, _VOTE),
    "vote1": Source("holte/vote1.csv", 56, _VOTE, _without("physician-fee-freeze")),
    "monk1-train": Source("synthetic/monk1-train.csv", 333, _MONKS, _rows(0, -432)),
    "monk1-test": Source("synthetic/monk1-test.csv", 333, _MONKS, _rows(-432, None)),
    "monk2-train": Source("synthetic/monk2-train.csv", 334, _MONKS, _rows(0, -432)),
    "monk2-test": Source("synthetic/monk2-test.csv", 334, _MONKS, _rows(-432, None)),
    "monk3-train": Source("synthetic/monk3-train.csv", 335, _MONKS, _rows(0, -432)),
    "monk3-test": Source("synthetic/monk3-test.csv", 335, _MONKS, _rows(-432, None)),
    "corral-train": Source("synthetic/corral-train.csv", 40669, _CORRAL, _rows(0, 32)),
    "corral-test": Source("synthetic/corral-test.csv", 40669, _CORRAL, _rows(32, None)),
    "pima": Source(
        "pima.csv",
        37,
        "National Institute of Diabetes and Digestive and Kidney Diseases; "
        "Smith et al., 1988",
        _named_as_priced("pima"),
    ),
    "thyroid-train": Source(
        "costs/ann-thyroid-train.csv",
        40497,
        _THYROID,
        _named_as_priced("thyroid", "FTI"),
    ),
    "thyroid-test": Source("costs/ann-thyroid-test.csv", None, _THYROID),
    "mnist-train": Source("mnist.npz", 554, _MNIST, _rows(0, 60_000)),
    "mnist-test": Source("mnist.npz", 554, _MNIST, _rows(60_000, None)),
    "spambase": Source(
        "wide/spambase.csv.gz",
        44,
        "Mark Hopkins, Erik Reeber, George Forman and Jaap Suermondt, HP Labs",
    ),
    "sonar": Source("wide/sonar.csv.gz", 40, "R. Paul Gorman and Terry Sejnowski"),
    "ionosphere": Source(
        "wide/ionosphere.csv.gz", 59, "Vince Sigillito, Johns Hopkins University"
    ),
    "splice": Source(
        "wide/splice.csv.gz",
        46,
        "G. Towell, M. Noordewier and J. Shavlik, from GenBank",
        _without("Instance_name"),
    ),
    "satimage": Source(
        "wide/satimage.csv.gz", 182, "Ashwin Srinivasan, University of Strathclyde"
    ),
    "madelon": Source("wide/madelon.csv.gz", 1485, "Isabelle Guyon, NIPS 2003"),
    "colon": Source(
        "wide/colon.csv.gz",
        None,
        "U. Alon et al., 1999; as discretised at Arizona State University",
    ),
    "ames": Source(
        "wide/ames.csv.gz", 43926, "Dean De Cock, from the Ames City Assessor's Office"
    ),
    "communities-crime": Source(
        "wide/communities-crime.csv.gz",
        315,
        "Michael Redmond, La Salle University, from US Census, LEMAS and FBI data",
        _without("state", "county", "community", "communityname", "fold"),
    ),
    "credit": Source("work/credit.csv.gz", None, f"Gaston Sanchez; {_MODELDATA}"),
    "churn": Source("work/churn.csv.gz", None, f"IBM Watson Analytics; {_MODELDATA}"),
    "grants": Source(
        "work/grants.csv.gz",
        None,
        "University of Melbourne; prepared by Max Kuhn and Kjell Johnson, 2013",
    ),
    "leaves": Source(
        "work/leaves.csv.gz", None, "Jayani Lakshika and Thiyanga Talagala, 2021"
    ),
    "speech": Source("work/speech.csv.gz", None, "Sakar et al., 2019"),
    "deliveries": Source("work/deliveries.csv.gz", None, f"Max Kuhn; {_MODELDATA}"),
    "doctor-visits": Source(
        "work/doctor-visits.csv.gz", None, "Partha Deb and Pravin Trivedi, 1997"
    ),
    "reviews": Source(
        "work/reviews.npz", None, "Julian McAuley and Jure Leskovec, Stanford's SNAP"
    ),
    "questionnaire": Source(
        "work/questionnaire.csv.gz", None, "William Revelle; the bfi items of R's psych"
    ),
    "light-chain": Source(
        "work/light-chain.csv.gz", None, "Dispenzieri et al., 2012; from R's survival"
    ),
    "bank": Source("tall/bank.csv.gz", None, "Moro, Laureano and Cortez, 2011"),
    "california4": Source("tall/california4.csv.gz", None, "Pace and Barry, 1997"),
    "pendigits": Source("tall/pendigits.csv.gz", None, "Alpaydin and Alimoglu"),
    **{
        name: Source(f"few-rows/{name}.csv.gz", None, credit)
        for name, credit in {
            "arcene": "Isabelle Guyon, NIPS 2003",
            "tox": "TOX-171, of Arizona State University's collection",
            "tissue": "Rafael Irizarry; from R's dslabs",
            "surgery-proteins": "Hedou et al., 2024",
            "liver-injury": f"hepatic_injury_qsar, {_MODELDATA}",
            "stroke": f"ischemic_stroke, {_MODELDATA}",
            "gasoline": "Kalivas, 1997; from R's pls",
            "meats": f"Tecator; {_MODELDATA}",
            "chemical-yield": f"chem_proc_yield, {_MODELDATA}",
            "lymphoma-survival": "Rosenwald et al., 2003; from SurvSet",
        }.items()
    },
}

# The sixteen sets of Holte (1993), which Kohavi (1994) reports on.
HOLTE = [name for name, source in SETS.items() if source.file.startswith("holte/")]


def load(name, folder=None):
    """Return X and y, in the forms that this folder's README lists."""
    source = SETS[name]
    if folder is None:
        table = _fetch(name, source)
    elif not (folder / source.file).exists():
        raise Unavailable(f"the data folder has no {source.file}.")
    elif source.file == "mnist.npz":
        part = name.removeprefix("mnist-")
        with np.load(folder / source.file) as arrays:
            return _as_pixels(arrays[f"X_{part}"], arrays[f"y_{part}"])
    elif source.file.endswith(".npz"):
        with np.load(folder / source.file) as arrays:
            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            return sparse.csr_matrix(parts, shape=arrays["shape"]), arrays["y"]
    else:
        # Only an empty cell is missing: "None" and "NA" can be categories.
        table = pd.read_csv(folder / source.file, keep_default_na=False, na_values=[""])
    if name == "questionnaire":
        return table, _scale_scores(table)
    if list(table.columns[-2:]) == ["time", "event"]:
        outcome = table[["event", "time"]].astype({"event": bool, "time": float})
        return table.iloc[:, :-2], np.asarray(outcome.to_records(index=False))
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    return _as_pixels(X, y) if source.file == "mnist.npz" else (X, y)


def _scale_scores(items):
    """Average the items that share a letter. Answers run from 1 to 6."""
    reversed_items = ["A1", "C4", "C5", "E1", "E2", "O2", "O5"]
    keyed = items.assign(**{name: 7 - items[name] for name in reversed_items})
    return keyed.T.groupby(lambda name: name[0]).mean().T


def _fetch(name, source):
    if source.openml_id is None:
        raise Unavailable(f"{name} has no known copy on OpenML; pass --data.")
    X, y = fetch_openml(data_id=source.openml_id, as_frame=True, return_X_y=True)
    table = pd.concat([X, y], axis="columns").apply(_as_read_from_csv)
    return source.adapt(table).reset_index(drop=True)


def _as_read_from_csv(column):
    """Turn OpenML's categories into numbers where they all are, else into text."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    try:
        return pd.to_numeric(column.astype(object))
    except ValueError:
        return column.astype(object).infer_objects()


def _as_pixels(images, labels):
    pixels = np.asarray(images, dtype=np.float32).reshape(len(images), -1) / 255
    return pixels, np.asarray(labels, dtype=np.int64)
