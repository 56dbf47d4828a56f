"""Default runs on equalities with large coefficients, against dynamic programming.

python benchmarks/constrained_equalities.py
"""

import numpy as np
from scipy.optimize import LinearConstraint

import neurotour as nt

SEEDS = 4


def optimum(weights: np.ndarray, profits: np.ndarray, goal: int) -> int:
    best = np.full(goal + 1, -(10**9), np.int32)
    best[0] = 0
    for weight, profit in zip(weights.tolist(), profits.tolist(), strict=True):
        np.maximum(best[weight:], best[:-weight] + profit, out=best[weight:])
    return int(best[goal])


def gap(n: int, largest: int, correlated: bool, seed: int) -> float:
    """In per cent, and infinite if no state was found."""
    rng = np.random.default_rng([n, seed])
    weights, profits = rng.integers(1, largest, n), rng.integers(1, 1000, n)
    if correlated:
        profits = profits // 5 + 1000 * weights // largest
    goal = int(weights[: n // 4].sum())
    try:
        result = nt.anneal(nt.Model(profits, None, LinearConstraint(weights, goal, goal), maximize=True))
    except nt.InfeasibleError:
        return np.inf
    return 100 * (1 - result.objective / optimum(weights, profits, goal))


if __name__ == "__main__":
    for n, largest in [(60, 10**4), (60, 10**6), (120, 10**5), (120, 10**6), (400, 10**5)]:
        gaps = [gap(n, largest, correlated, seed) for correlated in (False, True) for seed in range(SEEDS)]
        print(
            f"{n} items of up to {largest:,}: {gaps.count(0)} of {len(gaps)} optimal, "
            f"mean gap {np.mean(gaps):.2f}%, worst {max(gaps):.2f}%",
            flush=True,
        )
