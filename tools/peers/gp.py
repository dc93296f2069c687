"""solv-gp against GPyTorch, scikit-learn, egobox-gp and friedrich, and against itself at scale.

usage: compare-peers gp [PATTERN]

PATTERN is a regular expression that picks cases by name. All of them take about ten minutes.
"""

import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import gpytorch
import numpy as np
import torch
from gpytorch import kernels, variational
from rdkit import Chem
from rdkit.Chem import Descriptors
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from .common import OUR_ENVIRONMENT, ROOT, THREADS, criterion_ms, median_ms, report

# Each is "inference/kernel/rows x columns", as in benches/gp.rs, with the speed-up to reach.
# GPyTorch has only the product form of the spectral mixture, so both of ours are set against it.
STEPS = {
    "exact/spectral_product/100x16": 10,
    "exact/spectral_product/1000x16": 15,
    "exact/spectral/100x16": 10,
    "exact/spectral/1000x16": 15,
    "exact/matern/100x64": 5,
    "exact/matern/1000x64": 4,
    "exact/matern/4000x64": 5,
    "variational_512/matern/1024x16": 3,
    # Sizes that nothing was tuned to.
    "exact/matern/333x7": 3,
    "exact/matern/1777x150": 3,
    "exact/spectral_product/450x3": 3,
    "variational_200/matern/700x5": 3,
}
OURS = ["cargo", "run", "--quiet", "--release", "--package", "solv-gp", "--example", "holdout"]
RUST_PEERS = ["cargo", "run", "--quiet", "--release", "--manifest-path"]
RUST_PEERS += [str(ROOT / "tools/peers/rust-gp/Cargo.toml")]


class Prior(gpytorch.Module):
    def forward(self, x: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
        return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))


class Exact(Prior, gpytorch.models.ExactGP):
    pass


class Variational(Prior, gpytorch.models.ApproximateGP):
    def __init__(self, inducing: torch.Tensor) -> None:
        values = variational.CholeskyVariationalDistribution(len(inducing))
        super().__init__(variational.VariationalStrategy(self, inducing, values))


def gpytorch_step_ms(case: str) -> float:
    """The loss and all its gradients, in float64 and by Cholesky factorisation, as ours are."""
    inference, kernel, shape = case.split("/")
    rows, columns = map(int, shape.split("x"))
    x = torch.randn(rows, columns)
    y = x[:, 0].sin() + 0.1 * torch.randn(rows)
    likelihood = gpytorch.likelihoods.GaussianLikelihood()
    model: Prior
    if inference == "exact":
        model = Exact(x, y, likelihood)
        objective = gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model)
    else:
        model = Variational(torch.randn(int(inference.split("_")[1]), columns))
        objective = gpytorch.mlls.VariationalELBO(likelihood, model, num_data=10 * rows)
    model.mean = gpytorch.means.ConstantMean()
    # Both sides start with typical rows correlated. GPyTorch's own start leaves a near-diagonal
    # matrix in these dimensions, whose subnormal entries could only slow it.
    if kernel == "matern":
        model.kernel = kernels.ScaleKernel(kernels.MaternKernel(nu=2.5, ard_num_dims=columns))
        model.kernel.base_kernel.lengthscale = columns**0.5
    else:
        model.kernel = kernels.SpectralMixtureKernel(num_mixtures=4, ard_num_dims=columns)
        spectrum = (0.5 + torch.rand(2, 4, 1, columns)) / (2 * np.pi * columns**0.5)
        model.kernel.mixture_means, model.kernel.mixture_scales = spectrum
        model.kernel.mixture_weights = torch.full((4,), 0.25)

    def step() -> None:
        objective.zero_grad()
        (-objective(model(x), y)).backward()

    with gpytorch.settings.max_cholesky_size(10**6):
        return median_ms(step, repeats=101 if rows < 400 else 15 if "vari" in inference else 5)


def compare_step(case: str) -> None:
    ours = criterion_ms("solv-gp", "gp", f"^step/{case}$")[f"step/{case}"]
    report(f"step/{case}, GPyTorch", ours, gpytorch_step_ms(case), STEPS[case])


@contextmanager
def as_files(*tables: np.ndarray) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{index}.csv" for index in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            np.savetxt(path, table, delimiter=",", fmt="%.9g")
        yield paths


def holdout(program: list[str], files: list[str], options: str, runs: int = 1) -> dict[str, float]:
    """The JSON of a program that fits one file and predicts another, with its median time."""
    command = [*program, "--", *files, *options.split()]
    run = partial(subprocess.check_output, command, cwd=ROOT, env=OUR_ENVIRONMENT)
    results = [json.loads(run()) for _ in range(runs)]
    return results[0] | {"ms": statistics.median(result["ms"] for result in results)}


def smooth_table(seed: int, rows: int) -> np.ndarray:
    """Four inputs that all matter on one scale, which friedrich's single lengthscale needs."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (rows, 4))
    y = np.sin(x[:, 0] + x[:, 1]) + np.cos(x[:, 2]) * np.sin(x[:, 3])
    return np.column_stack([x, y + 0.2 * rng.standard_normal(rows)])


def scikit_learn(train: np.ndarray, test: np.ndarray) -> dict[str, float]:
    kernel = ConstantKernel() * RBF() + WhiteKernel(0.1)
    errors = []

    def fit_and_predict() -> None:
        model = GaussianProcessRegressor(kernel, normalize_y=True).fit(train[:, :-1], train[:, -1])
        errors.append(model.predict(test[:, :-1], return_std=True)[0] - test[:, -1])

    return {"ms": median_ms(fit_and_predict, repeats=3), "rmse": np.sqrt(np.mean(errors[0] ** 2))}


def compare_fits() -> None:
    """Fit 1,000 rows, then predict the mean and variance of 1,000 more. All use an RBF kernel."""
    train, test = smooth_table(0, 1000), smooth_table(1, 1000)
    with as_files(train, test) as files:
        ours = holdout(OURS, files, "auto rbf", runs=5)
        peers = {name: holdout(RUST_PEERS, files, name) for name in ["egobox-gp", "friedrich"]}
    for name, peer in (peers | {"scikit-learn": scikit_learn(train, test)}).items():
        errors = {"our_rmse": round(ours["rmse"], 4), "peer_rmse": round(peer["rmse"], 4)}
        report(f"fit and predict/1000x4, {name}", ours["ms"], peer["ms"], 3, **errors)


def boiling_point_table() -> np.ndarray:
    """RDKit's descriptors, then the boiling point in kelvin, for the catalogue's measurements."""
    folder = ROOT / "solv-data/data"
    with (folder / "compounds.csv").open() as file:
        smiles = {row["inchikey"]: row["smiles"] for row in csv.DictReader(file)}
    with (folder / "measurements.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["property"] == "boiling_point_k"]
    molecules = [Chem.MolFromSmiles(smiles[row["inchikey"]]) for row in rows]
    x = np.array([list(Descriptors.CalcMolDescriptors(each).values()) for each in molecules], float)
    x = np.arcsinh(np.nan_to_num(x, nan=0, posinf=0, neginf=0))
    return np.column_stack([x, [float(row["value"]) for row in rows]])


def compare_on_boiling_points() -> None:
    """Sparse fits against the exact fit, with the default kernel and a random tenth held out."""
    table = np.random.default_rng(0).permutation(boiling_point_table())
    with as_files(table[len(table) // 10 :], table[: len(table) // 10]) as files:
        exact = holdout(OURS, files, "exact")
        for method in ["sparse", "sparse-learned"]:
            ours = holdout(OURS, files, method)
            errors = {"our_rmse": round(ours["rmse"], 2), "peer_rmse": round(exact["rmse"], 2)}
            case = f"boiling points/{len(table)}, {method} against our exact GP"
            report(case, ours["ms"], exact["ms"], 2, **errors)


def measure_a_million_rows() -> None:
    """Here `ours` is the peak memory in MB, and `peer` is the limit."""
    with as_files(smooth_table(0, 10**6), smooth_table(1, 10**4)) as files:
        ours = holdout(OURS, files, "variational")
    extra = {"seconds": round(ours["ms"] / 1000, 1), "rmse": round(ours["rmse"], 4), "noise": 0.2}
    report("a million rows, peak MB against the limit", ours["peak_mb"], 2000, 1, **extra)


def main() -> None:
    torch.set_num_threads(THREADS)
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    cases: dict[str, Callable[[], None]] = {f"step/{c}": partial(compare_step, c) for c in STEPS}
    cases["fit and predict"] = compare_fits
    cases["boiling points"] = compare_on_boiling_points
    cases["a million rows"] = measure_a_million_rows
    for name, run in cases.items():
        if re.search(sys.argv[1] if len(sys.argv) > 1 else "", name):
            run()


if __name__ == "__main__":
    main()
