"""The top 20 profiles by equation 1, with their uncertainties, against NumPy."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .common import criterion_ms, median_ms, report

Array = NDArray[np.float64]
ORDERS: tuple[Literal["C", "F"], ...] = ("C", "F")


def top_twenty(means: Array, sds: Array, reference: Array, factors: Array) -> tuple[Array, Array]:
    """One temporary and a matrix product, a partial sort, and errors for the winners alone."""
    squares = means - reference
    np.square(squares, out=squares)
    sums = squares @ factors
    best = np.argpartition(sums, 20)[:20]
    best = best[np.argsort(sums[best])]
    distances = np.sqrt(sums[best])
    return distances, np.sqrt((squares[best] * sds[best] ** 2) @ factors**2) / distances


def numpy_ms(count: int, order: Literal["C", "F"]) -> float:
    rng = np.random.default_rng(0)
    means, sds = (np.asarray(0.1 + rng.random((count, 9)), order=order) for _ in range(2))
    reference, factors = rng.random(9), rng.random(9)
    return median_ms(lambda: top_twenty(means, sds, reference, factors), repeats=51)


def main() -> None:
    ours = criterion_ms("solv-rank", "rank", "top20")
    for count in (10_000, 1_000_000):
        # NumPy gets whichever memory layout suits it.
        by_layout = {order: round(numpy_ms(count, order), 4) for order in ORDERS}
        case = f"top 20 of {count}, NumPy"
        report(case, ours[f"top20/{count}"], min(by_layout.values()), target=5, layouts=by_layout)


if __name__ == "__main__":
    main()
