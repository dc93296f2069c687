"""Label the frames of an XYZ file with GFN2-xTB, by the package `tblite`.

Each frame's comment starts with its SMILES. Geometries are not relaxed, so that the labels are
those of the conformers that a net will be given. The same command resumes an unfinished run.
"""

import argparse
import json
import multiprocessing
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
from tblite.exceptions import TBLiteRuntimeError, TBLiteValueError
from tblite.interface import Calculator, Result

from .datafile import ATOMIC_NUMBERS, EV_PER_HARTREE, Labels, Structure, Target, atomic, header, row
from .split import is_held_out

BOHR_PER_ANGSTROM = 1.889726125
DEBYE_PER_ATOMIC_UNIT = 2.541746473
# Protic, non-polar and aprotic, as the ALPB model names them.
SOLVENTS = ["water", "hexane", "dmso"]

TARGETS = [
    Target("xtb_charge", "e", "atom", 2.0),
    Target("xtb_mu", "D", "dipole", 2.0),
    Target("xtb_mu_water", "D", "dipole"),
    Target("xtb_homo", "eV", "mean"),
    Target("xtb_lumo", "eV", "mean"),
    *(Target(f"xtb_solvation_{solvent}", "eV", "sum") for solvent in SOLVENTS),
]


def read_frames(path: Path) -> Iterator[Structure]:
    with path.open(encoding="utf-8") as file:
        for frame, count in enumerate(file, start=1):
            try:
                comment, *lines = islice(file, int(count) + 1)
                atoms = [line.split() for line in lines if line.endswith("\n")]
                if len(atoms) != int(count):
                    raise ValueError("it is cut short")
                numbers = [ATOMIC_NUMBERS[symbol] for symbol, *_ in atoms]
                positions = [[float(x), float(y), float(z)] for _, x, y, z in atoms]
                yield Structure(comment.split()[0], numbers, positions)
            except (ValueError, LookupError) as error:
                raise SystemExit(f"{path}, frame {frame}: {error!r}") from error


def single_point(structure: Structure, solvent: str | None, guess: Result | None) -> Result:
    positions = np.array(structure.positions) * BOHR_PER_ANGSTROM
    calculator = Calculator("GFN2-xTB", np.array(structure.atomic_numbers), positions)
    calculator.set("verbosity", 0)
    if solvent:
        calculator.add("alpb-solvation", solvent)
    return calculator.singlepoint(guess, copy=True)


def dipole(result: Result) -> float:
    return float(np.linalg.norm(result.get("dipole"))) * DEBYE_PER_ATOMIC_UNIT


def compute(structure: Structure) -> Labels:
    if sum(structure.atomic_numbers) % 2:
        raise ValueError("it has an odd number of electrons")
    gas = single_point(structure, None, None)
    solvated = {solvent: single_point(structure, solvent, gas) for solvent in SOLVENTS}
    orbitals = gas.get("orbital-energies") * EV_PER_HARTREE
    occupied = round(float(gas.get("orbital-occupations").sum()) / 2)
    values = {
        "xtb_mu": dipole(gas),
        "xtb_mu_water": dipole(solvated["water"]),
        "xtb_homo": orbitals[occupied - 1],
        "xtb_lumo": orbitals[occupied],
    }
    for solvent, result in solvated.items():
        energy = result.get("energy") - gas.get("energy")
        values[f"xtb_solvation_{solvent}"] = energy * EV_PER_HARTREE
    rounded = {name: round(float(value), 5) for name, value in values.items()}
    return {"xtb_charge": gas.get("charges").round(5).tolist(), **rounded}


def label(structure: Structure) -> str | None:
    """The molecule's line of output, unless it fails."""
    try:
        return row(structure, compute(structure), is_held_out(structure.smiles))
    except (TBLiteRuntimeError, TBLiteValueError, ValueError, IndexError) as error:
        print(f"{structure.smiles}: {error}", file=sys.stderr)
        return None


def resume(path: Path) -> set[str]:
    """Readies `path` to be appended to, and returns the SMILES that it already has."""
    if not path.exists():
        with atomic(path) as new:
            new.write(header(TARGETS))
    with path.open("r+b") as file:
        if file.readline().decode(errors="replace").rstrip() != header(TARGETS).rstrip():
            raise SystemExit(f"{path} exists, and does not hold this script's targets")
        start = file.tell()
        # A run that was killed may have left part of a line.
        lines = [line for line in file if line.endswith(b"\n")]
        file.truncate(start + sum(map(len, lines)))
    return {json.loads(line)["smiles"] for line in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="an XYZ file of any number of frames")
    parser.add_argument("output", type=Path, help="the JSON Lines to write, or to add to")
    parser.add_argument("--processes", type=int, help="default: one for each core")
    arguments = parser.parse_args()

    frames = list(read_frames(arguments.input))
    done = resume(arguments.output)
    pending = [structure for structure in frames if structure.smiles not in done]
    print(f"{len(pending)} of {len(frames)} molecules are left to label", file=sys.stderr)

    # Spawned workers read this as they load tblite. Molecules this small gain nothing from threads.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    pool = ProcessPoolExecutor(arguments.processes, multiprocessing.get_context("spawn"))
    failed = 0
    try:
        with arguments.output.open("a", encoding="utf-8", buffering=1) as file:
            for count, line in enumerate(pool.map(label, pending, chunksize=8), start=1):
                file.write(line or "")
                failed += line is None
                if count % 1000 == 0:
                    print(f"{count} of {len(pending)}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"{len(pending) - failed} molecules were labelled, and {failed} failed")


if __name__ == "__main__":
    main()
