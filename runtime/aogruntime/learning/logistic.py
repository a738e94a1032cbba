"""Logistic regression with some coefficients kept from going negative."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from aogruntime.arrays import Floats, Mask


def fit_logistic(
    features: Floats,
    truth: Mask,
    weights: Floats,
    offset: Floats,
    penalty: Floats | None = None,
    centre: Floats | None = None,
    non_negative: Mask | None = None,
) -> Floats:
    """Minimise the weighted log loss of `features @ c + offset`, plus `(c - centre) @ penalty @ (c - centre) / 2`."""
    count = features.shape[1]
    quadratic = 1e-6 * np.eye(count) if penalty is None else penalty
    start = np.zeros(count) if centre is None else centre

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        scores, pull = features @ coefficients + offset, quadratic @ (coefficients - start)
        value = weights @ (np.logaddexp(0, scores) - truth * scores) + (coefficients - start) @ pull / 2
        return float(value), features.T @ (weights * (expit(scores) - truth)) + pull

    bounds = None if non_negative is None else [(0 if bounded else None, None) for bounded in non_negative]
    fitted: Floats = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return fitted
