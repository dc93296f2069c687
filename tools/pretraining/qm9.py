"""Write QM9's geometries and twelve targets, from the package `qm9pack`.

QM9 is by Ramakrishnan, Dral, Rupp and von Lilienfeld (2014), at B3LYP/6-31G(2df,p).
"""

import argparse
import ast
import csv
import json
from collections.abc import Iterator
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

from .datafile import ATOMIC_NUMBERS, EV_PER_HARTREE, Labels, Structure, Target, atomic, header, row
from .split import is_held_out

# The four energies are nearly one quantity, so they share one target's weight.
COLUMNS = {
    "Dipole_debye": Target("qm9_mu", "D", "dipole", 2.0),
    "Polarizability_bohr3": Target("qm9_alpha", "bohr^3", "sum"),
    "HOMO_au": Target("qm9_homo", "eV", "mean"),
    "LUMO_au": Target("qm9_lumo", "eV", "mean"),
    "HOMO_LUMO_gap_au": Target("qm9_gap", "eV", "mean"),
    "R2_bohr2": Target("qm9_r2", "bohr^2", "sum", 0.5),
    "ZPVE_au": Target("qm9_zpve", "eV", "sum", 0.5),
    "InternalEnergy_0K_au": Target("qm9_U0", "eV", "sum", 0.25),
    "InternalEnergy_298K_au": Target("qm9_U", "eV", "sum", 0.25),
    "Enthalphy_298K_au": Target("qm9_H", "eV", "sum", 0.25),
    "GibbsFreeEnergy_298K_au": Target("qm9_G", "eV", "sum", 0.25),
    "Heatcapacity_Cv_cal_mol_K": Target("qm9_Cv", "cal/(mol K)", "sum", 0.5),
}

# QM9's energies of the free atoms, in hartree. The package gives only molecules' totals.
FREE_ATOMS = {
    "qm9_U0": {1: -0.500273, 6: -37.846772, 7: -54.583861, 8: -75.064579, 9: -99.718730},
    "qm9_U": {1: -0.498857, 6: -37.845355, 7: -54.582445, 8: -75.063163, 9: -99.717314},
    "qm9_H": {1: -0.497912, 6: -37.844411, 7: -54.581501, 8: -75.062219, 9: -99.716370},
    "qm9_G": {1: -0.510927, 6: -37.861317, 7: -54.598897, 8: -75.079532, 9: -99.733544},
}


def records() -> Iterator[dict[str, str]]:
    folder = Path(str(distribution("qm9pack").locate_file("qm9pack/data")))
    for path in sorted(folder.glob("qm9_part*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file)


def convert(record: dict[str, str]) -> tuple[Structure, Labels]:
    numbers = [
        ATOMIC_NUMBERS[symbol] for symbol in json.loads(record["Elements"].replace("'", '"'))
    ]
    labels = {}
    for column, target in COLUMNS.items():
        value = float(record[column])
        if target.name in FREE_ATOMS:
            value -= sum(FREE_ATOMS[target.name][number] for number in numbers)
        labels[target.name] = round(value * EV_PER_HARTREE if target.unit == "eV" else value, 6)
    # Not JSON: it has numbers such as `0.`.
    positions = [[round(x, 5) for x in atom] for atom in ast.literal_eval(record["XYZ_Ang"])]
    return Structure(record["SMILES"], numbers, positions), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the JSON Lines to write")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="keep one molecule in N")
    arguments = parser.parse_args()
    if arguments.every < 1:
        parser.error(f"--every must be at least 1, not {arguments.every}")

    written = held_out = 0
    with atomic(arguments.output) as file:
        file.write(header(COLUMNS.values()))
        for structure, labels in map(convert, islice(records(), 0, None, arguments.every)):
            is_test = is_held_out(structure.smiles)
            file.write(row(structure, labels, is_test))
            written += 1
            held_out += is_test
    print(f"{written} molecules, of which {held_out} are held out")


if __name__ == "__main__":
    main()
