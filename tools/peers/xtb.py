"""The bundled DimeNet++ against the GFN2-xTB that it learned from.

Speed: both start from the same 128 geometries, and xTB runs in two processes. Accuracy: both are
set against the catalogue's measured dipoles, whose molecules were held out from pre-training.
"""

import functools
import json
import multiprocessing
import os
import statistics
import subprocess
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from rdkit import Chem

from pretraining import xtb
from pretraining.datafile import ATOMIC_NUMBERS, Structure
from pretraining.split import catalogue_table

from .common import ROOT, THREADS, criterion_ms, executable, median_ms, report

SDF = ROOT / "solv-dimenet/benches/molecules128.sdf"
BENCH = "inference/bundled"
CASES = {"every output": xtb.SOLVENTS, "gas and water": ["water"], "gas alone": []}


def calculate(structure: Structure, solvents: Sequence[str] = ()) -> float:
    """Runs the gas and each solvent, as the labelling does, and gives the dipole in the gas."""
    gas = xtb.single_point(structure, None, None)
    for solvent in solvents:
        xtb.single_point(structure, solvent, gas)
    return xtb.dipole(gas)


def calculate_all(pool: Executor, structures: list[Structure], solvents: Sequence[str]) -> None:
    list(pool.map(functools.partial(calculate, solvents=solvents), structures, chunksize=4))


def speed(pool: Executor) -> None:
    structures = [
        Structure("", [a.GetAtomicNum() for a in m.GetAtoms()], m.GetConformer().GetPositions())
        for m in Chem.SDMolSupplier(str(SDF), removeHs=False, sanitize=False)
    ]
    ours = criterion_ms("solv-dimenet", "dimenet", f"^{BENCH}$")[BENCH]
    for name, solvents in CASES.items():
        peer = median_ms(functools.partial(calculate_all, pool, structures, solvents), repeats=3)
        report(f"{len(structures)} molecules, GFN2-xTB, {name}", ours, peer, target=20)


def measured_dipoles() -> dict[str, float]:
    """By SMILES, for the molecules whose elements the net knows."""
    smiles = {row["inchikey"]: row["smiles"] for row in catalogue_table("compounds.csv")}
    rows = (row for row in catalogue_table("measurements.csv") if row["property"] == "dipole_debye")
    measured = {smiles[row["inchikey"]]: float(row["value"]) for row in rows}
    return {
        key: value
        for key, value in measured.items()
        if all(atom.GetSymbol() in ATOMIC_NUMBERS for atom in Chem.MolFromSmiles(key).GetAtoms())
    }


def dipoles(pool: Executor) -> None:
    measured = measured_dipoles()
    with TemporaryDirectory() as folder:
        xyz = Path(folder, "molecules.xyz")
        conformers = executable("solv-dimenet", "--example", "conformers")
        xyz.write_text(subprocess.check_output([conformers], input="\n".join(measured), text=True))
        structures = list(xtb.read_frames(xyz))
    names = [structure.smiles for structure in structures]
    embed = [executable("solv-cli", "--bin", "solv"), "embed", "--format=json", *names]
    outputs = [row["outputs"] for row in json.loads(subprocess.check_output(embed))]
    found: dict[str, Sequence[float | None]] = {
        "GFN2-xTB": list(pool.map(calculate, structures)),
        **{name: [row[name] for row in outputs] for name in ("xtb_mu", "qm9_mu")},
    }
    in_qm9 = [value is not None for value in found["qm9_mu"]]
    for subset, chosen in {"all": [True] * len(names), "of H, C, N, O, F": in_qm9}.items():
        for source, values in found.items():
            rows = zip(names, values, chosen, strict=True)
            errors = [abs(v - measured[name]) for name, v, keep in rows if keep and v is not None]
            if len(errors) == sum(chosen):
                line = {"case": f"measured dipoles, {subset}, {source}", "n": len(errors)}
                mae, rmse = statistics.mean(errors), statistics.mean(e * e for e in errors) ** 0.5
                print(json.dumps(line | {"mae": round(mae, 3), "rmse": round(rmse, 3)}))


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with ProcessPoolExecutor(THREADS, multiprocessing.get_context("spawn")) as workers:
        speed(workers)
        dipoles(workers)
