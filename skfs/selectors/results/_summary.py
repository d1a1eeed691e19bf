"""A fitted selector as a table, for reports and for notebooks."""

from html import escape
from typing import Any

import numpy as np

from ...evaluation.criteria import is_criterion
from ...features import FeatureLayout

_MOST_ROWS_SHOWN = 50
_STOP_REASONS = {
    "size": "it reached the size asked for",
    "tol": "no step gained more than tol",
    "patience": "its latest steps brought no new best",
    "budget": "no other feature fits the budget",
    "exhausted": "no step was left to try",
    "held_out": "no other path or size did clearly better on held-out rows",
    "all_features": "it took more features, since all of them scored better",
    "converged": "it came to its own end",
    "max_time": "it was cut short by max_time",
    "max_evaluations": "it was cut short by max_evaluations",
    "callback": "it was cut short by a callback",
    "interrupted": "it was interrupted",
}


def summarize(
    layout: FeatureLayout,
    support: np.ndarray,
    path: list[dict[str, Any]],
    start_score: float,
    frequencies: np.ndarray | None,
) -> dict[str, np.ndarray]:
    """Give ``summary()``."""
    selected = support[[columns[0] for columns in layout.groups]]
    number = {label: group for group, label in enumerate(layout.labels)}
    added, removed = (
        [[number[label] for label in move[side]] for move in path]
        for side in ("added", "removed")
    )
    # The path may go on past the selected subset. It is nearest to that subset where
    # the most moves so far have gone the way of the final choice.
    agreement = [
        np.where(selected[came], 1, -1).sum() + np.where(selected[went], -1, 1).sum()
        for came, went in zip(added, removed, strict=True)
    ]
    nearest = int(np.cumsum([0, *agreement]).argmax())
    step = np.zeros(layout.n_groups, dtype=int)
    # A feature's last move up to there counts, or failing that its first one after.
    for at in [*reversed(range(nearest, len(path))), *range(nearest)]:
        step[added[at] + removed[at]] = at + 1
    scores = np.array([start_score, *(move["score"] for move in path)])
    moved = step > 0
    return {
        "feature": np.fromiter(layout.labels, dtype=object, count=layout.n_groups),
        "selected": selected,
        **({} if frequencies is None else {"frequency": frequencies.copy()}),
        "step": np.where(moved, step, np.nan),
        "score": np.where(moved, scores[step], np.nan),
        "gain": np.where(moved, scores[step] - scores[step - 1], np.nan),
        "cost": layout.costs.astype(float),
    }


def summary_html(selector: Any) -> str:
    """Show the selected features in the order that they came, and how they did."""
    table = selector.summary()
    rows = np.flatnonzero(table["selected"])
    # The step of a feature that was held from the start is NaN, or that of a removal.
    added = {label for move in selector.path_ for label in move["added"]}
    came = np.array([label in added for label in table["feature"][rows]])
    order = np.argsort(np.where(came, table["step"][rows], 0), kind="stable")
    numbers = ["step", "score", "gain"] if came.any() else []
    shares = ["Frequency"] if np.isfinite(table.get("frequency", np.nan)).any() else []
    lines = [_row("th", ["Feature", *shares, *map(str.title, numbers), "Cost"])]
    for at in order[:_MOST_ROWS_SHOWN]:
        row = rows[at]
        cells = [_number(table[name][row]) if came[at] else "" for name in numbers]
        cells[:0] = [_number(table["frequency"][row], ".0%") for _ in shares]
        cost = _number(table["cost"][row])
        lines.append(_row("td", [table["feature"][row], *cells, cost]))
    reason = selector.stop_reason_
    meaning = f": {_STOP_REASONS[reason]}" if reason in _STOP_REASONS else ""
    hidden = len(rows) - _MOST_ROWS_SHOWN
    kind = "Criterion" if is_criterion(selector.scoring) else "Cross-validated score"
    notes = [
        *([f"And {hidden} more, which summary() lists."] if hidden > 0 else []),
        *(["Frequency is the share of held-out runs that kept it."] if shares else []),
        f"{kind} {_number(selector.best_score_)} (optimistic, since the subset was "
        "chosen on these rows).",
        f"Engine: {selector.engine_}, with {selector.n_fits_} fits of the estimator.",
        f"Stop reason: {reason}{meaning}.",
    ]
    return (
        # These classes keep notebooks from reading "$" in a name as mathematics.
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{escape(type(selector).__name__)}</b> selected {len(rows)} of "
        f"{len(table['selected'])} features{_held_out(selector)}</p>"
        f"<table>{''.join(lines)}</table>"
        f"<p>{'<br>'.join(map(escape, notes))}</p>"
        f"<details><summary>Parameters</summary><pre>{escape(repr(selector))}</pre>"
        "</details></div>"
    )


def _held_out(selector: Any) -> str:
    score = getattr(selector, "held_out_score_", np.nan)
    if np.isnan(score):
        return ""
    baseline = _number(selector.baseline_score_) or "no score, since their fit failed"
    return (
        f"<br>Held-out score <b>{_number(score)}</b>, on rows that the search did not "
        f"see. All features have <b>{baseline}</b>."
    )


def _row(tag: str, cells: list[Any]) -> str:
    inner = "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells)
    return f"<tr>{inner}</tr>"


def _number(value: float, spec: str = ".4g") -> str:
    return "" if np.isnan(value) else format(value, spec)
