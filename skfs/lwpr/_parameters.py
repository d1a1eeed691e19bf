"""LWPRRegressor's parameters, checked and put in the form that the kernels take."""

from typing import Any

import numpy as np

from skfs._checks import check_number, check_option, is_integer, reject
from skfs.lwpr._fields import Settings

# A field needs hundreds of updates to learn its shape, so small data are repeated;
# beyond about twenty passes the fields start to shrink around the noise.
_AUTO_UPDATES = 30_000
_AUTO_MOST_PASSES = 20


def read_settings(lwpr: Any) -> Settings:
    """Check the parameters that do not depend on the data."""
    check_option("kernel", lwpr.kernel, ("gaussian", "bisquare"))
    for name in ("update_D", "diag_only", "meta", "scale", "shuffle"):
        check_option(name, getattr(lwpr, name), (True, False))
    for name in ("meta_rate", "penalty", "add_threshold"):
        check_number(name, getattr(lwpr, name), low=0)
    for name in ("init_lambda", "final_lambda"):
        check_number(name, getattr(lwpr, name), low=0, high=1, ends="(]")
    check_number("tau_lambda", lwpr.tau_lambda, low=0, high=1, ends="[]")
    check_number("init_S2", lwpr.init_S2, low=0, ends="()")
    check_number("cutoff", lwpr.cutoff, low=0, high=1)
    check_number("w_gen", lwpr.w_gen, low=0, high=1, ends="()")
    check_number("w_prune", lwpr.w_prune, low=lwpr.w_gen, high=1, ends="(]")
    # Plain bools and floats, so that the kernels compile once.
    return Settings(
        lwpr.kernel == "gaussian",
        bool(lwpr.update_D),
        bool(lwpr.meta),
        *(float(getattr(lwpr, name)) for name in Settings._fields[3:]),
    )


def count_passes(max_iter: Any, n_rows: int) -> int:
    """Resolve ``max_iter``."""
    if _is_auto(max_iter):
        return min(-(-_AUTO_UPDATES // n_rows), _AUTO_MOST_PASSES)
    if not (is_integer(max_iter) and max_iter >= 1):
        raise reject("max_iter", max_iter, "'auto' or a positive int")
    return int(max_iter)


def build_first_metric(lwpr: Any, n_inputs: int) -> np.ndarray:
    """Stack the M, D and learning rates of a field that has no template."""
    metric = _read_metric(lwpr.init_D, n_inputs, lwpr.diag_only)
    if _is_auto(lwpr.init_alpha):
        # The gradient in M goes as 1 / M, so a rate that goes as D takes steps of
        # the same relative size at any width.
        rate = 10 * np.trace(metric) / n_inputs
    else:
        check_number("init_alpha", lwpr.init_alpha, low=0, ends="()")
        rate = float(lwpr.init_alpha)
    stack = np.array([np.linalg.cholesky(metric).T, metric, np.full_like(metric, rate)])
    return stack.diagonal(axis1=1, axis2=2)[:, None].copy() if lwpr.diag_only else stack


def _read_metric(init_D: Any, n_inputs: int, diagonal: bool) -> np.ndarray:
    if _is_auto(init_D):
        # Two standardised rows lie a squared distance of about 2 * n_inputs apart.
        # With many inputs, a field must reach that far or every row founds its own;
        # with few, rows are close enough together for narrower fields.
        return np.eye(n_inputs) * (1.5 + 8 / n_inputs) / n_inputs
    error = reject(
        "init_D",
        init_D,
        f"'auto', a positive number, {n_inputs} of them, or a symmetric positive "
        f"definite {n_inputs} x {n_inputs} matrix",
    )
    metric = np.asarray(init_D)
    if metric.dtype.kind not in "iuf" or not np.isfinite(metric).all():
        raise error
    if metric.shape in ((), (n_inputs,)):
        metric = np.eye(n_inputs) * metric
    if not (
        metric.shape == (n_inputs, n_inputs)
        and np.allclose(metric, metric.T)
        and np.linalg.eigvalsh(metric)[0] > 0
    ):
        raise error
    if diagonal and np.tril(metric, -1).any():
        raise reject("init_D", init_D, "diagonal, unless diag_only=False")
    return metric.astype(np.float64)


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"
