"""Draw noisy solubility studies from the catalogue, and fit each with hspipy 1.1.8.

usage: python tools/references/sphere.py > solv-rank/tests/data/hspipy.json
"""

import csv
import json
from pathlib import Path

import numpy as np
from hspipy import HSPEstimator
from numpy.typing import NDArray

Array = NDArray[np.float64]
MEASUREMENTS = Path(__file__).resolve().parents[2] / "solv-data/data/measurements.csv"
AXES = ("hansen_d", "hansen_p", "hansen_h")


def catalogue() -> Array:
    points: dict[str, dict[str, float]] = {}
    with MEASUREMENTS.open() as file:
        for row in csv.DictReader(file):
            if row["property"] in AXES:
                points.setdefault(row["inchikey"], {})[row["property"]] = float(row["value"])
    return np.array([[point[axis] for axis in AXES] for point in points.values()])


def fitted(method: str, points: Array, good: NDArray[np.bool_]) -> dict[str, object]:
    np.random.seed(0)
    model = HSPEstimator(method=method).fit(points, good.astype(int))
    return {"method": method, "sphere": model.hsp_[0].tolist(), "datafit": float(model.datafit_)}


def study(solvents: Array, seed: int) -> dict[str, object]:
    """Verdicts blur by 1 MPa^0.5 at the surface, and one in twenty-five is a blunder."""
    rng = np.random.default_rng(seed)
    while True:
        truth = rng.uniform([16, 3, 3, 5], [20, 13, 12, 10]).round(2)
        points = rng.choice(solvents, size=(20, 40, 80)[seed % 3], replace=False)
        distances = np.linalg.norm((points - truth[:3]) * [2, 1, 1], axis=1)
        inside = distances + rng.normal(size=len(points)) < truth[3]
        good = inside ^ (rng.random(len(points)) < 0.04)
        if 4 <= good.sum() <= len(good) - 4:
            break
    return {
        "truth": truth.tolist(),
        "points": points.tolist(),
        "good": good.tolist(),
        "hspipy": [fitted(m, points, good) for m in ("classic", "differential_evolution")],
    }


if __name__ == "__main__":
    solvents = catalogue()
    print(json.dumps([study(solvents, seed) for seed in range(30)], separators=(",", ":")))
