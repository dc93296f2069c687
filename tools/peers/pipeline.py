"""SMILES to the nine solvent parameters, against RDKit, PyG and GPyTorch at the same sizes.

The peer's weights are random, which does not change its time. It does less than we do: nine
processes with one kernel each, where we run 18 with a sum of kernels, and search for neighbours.
PyG's edges and triplets are built before its clock starts.
"""

import functools
import multiprocessing
import subprocess
from multiprocessing.pool import Pool

import gpytorch
import numpy as np
import torch
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator
from torch_geometric.nn.models import DimeNetPlusPlus

from pretraining.split import catalogue_table

from .common import OUR_ENVIRONMENT, THREADS, criterion_ms, executable, median_ms, report
from .dimenet import batch_of, infer
from .gp import Exact
from .graph import conformer

MOLECULES = 1000
BENCH = f"bundled/predict/{MOLECULES}"
# The bundled model's training rows for each parameter, and about its continuous columns.
TRAINING_ROWS = (1136, 1136, 1136, 1043, 95, 33, 129, 129, 127)
COLUMNS = 400
# That of the bundled net, in ångström.
CUTOFF = 4.0
MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=1)


def describe(smiles: str) -> tuple[Chem.Mol, list[float]]:
    molecule = Chem.MolFromSmiles(smiles)
    MORGAN.GetSparseCountFingerprint(molecule)
    return conformer(molecule), list(Descriptors.CalcMolDescriptors(molecule).values())


def fitted_process(rows: int) -> Exact:
    x, y = torch.randn(rows, COLUMNS).double(), torch.randn(rows).double()
    model = Exact(x, y, gpytorch.likelihoods.GaussianLikelihood())
    model.mean = gpytorch.means.ConstantMean()
    model.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.MaternKernel(nu=1.5))
    model.kernel.base_kernel.lengthscale = COLUMNS**0.5
    return model.double().eval()


def predict(processes: list[Exact], features: torch.Tensor) -> list[torch.Tensor]:
    # These settings keep each factorisation from one call to the next.
    cached = gpytorch.settings.fast_pred_var(), gpytorch.settings.max_cholesky_size(10**6)
    with torch.no_grad(), cached[0], cached[1]:
        return [process.likelihood(process(features)).variance for process in processes]


def peer_stages_ms(pool: Pool, smiles: list[str]) -> dict[str, float]:
    run_rdkit = functools.partial(pool.map, describe, smiles, chunksize=4)
    molecules = [molecule for molecule, _ in run_rdkit() if molecule.GetNumConformers()]
    net = DimeNetPlusPlus(64, 20, 3, 32, 8, 128, 7, 6, CUTOFF)
    batches = [batch_of(molecules[n : n + 32], CUTOFF) for n in range(0, len(molecules), 32)]
    processes = [fitted_process(rows) for rows in TRAINING_ROWS]
    features = torch.from_numpy(np.random.default_rng(0).normal(size=(len(smiles), COLUMNS)))
    return {
        "rdkit": median_ms(run_rdkit, repeats=1),
        "pyg": median_ms(functools.partial(infer, net, batches), repeats=3),
        "gpytorch": median_ms(functools.partial(predict, processes, features)),
    }


def main() -> None:
    rdBase.DisableLog("rdApp.*")
    smiles = [row["smiles"] for row in catalogue_table("compounds.csv")[:MOLECULES]]
    library = criterion_ms("solv-pipeline", "pipeline", f"^{BENCH}$")[BENCH]
    solv = executable("solv-cli", "--bin", "solv")
    command = [solv, "predict", "--no-measured", "--format=csv", "--input=-"]
    table = "\n".join(["smiles", *smiles]).encode()
    whole = median_ms(lambda: subprocess.check_output(command, input=table, env=OUR_ENVIRONMENT), 3)
    with multiprocessing.Pool(THREADS) as pool:
        torch.set_num_threads(THREADS)
        stages = peer_stages_ms(pool, smiles)
    rounded = {stage: round(time) for stage, time in stages.items()}
    for name, ours in {"Model::estimate": library, "solv predict, start to exit": whole}.items():
        report(f"{name}, {MOLECULES} SMILES", ours, sum(stages.values()), 3, peer_stages=rounded)


if __name__ == "__main__":
    main()
