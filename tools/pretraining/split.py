"""Which molecules are held out: the same ones in every data set, in every run."""

import csv
import hashlib
from functools import cache
from pathlib import Path

from rdkit import Chem, rdBase

CATALOGUE = Path(__file__).resolve().parents[2] / "solv-data" / "data"
HELD_OUT_ONE_IN = 20


def flat_key(smiles: str) -> str:
    """The InChIKey's first block, which stereoisomers, isotopologues and zwitterions share."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        key = "" if molecule is None else Chem.MolToInchiKey(molecule)
    if not key:
        raise ValueError(f"{smiles} has no InChIKey")
    return key[:14]


def catalogue_table(name: str) -> list[dict[str, str]]:
    with (CATALOGUE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def measured_dipoles() -> frozenset[str]:
    """The flat keys of the catalogue's molecules with a measured dipole. No value is used."""
    measurements = catalogue_table("measurements.csv")
    measured = {row["inchikey"] for row in measurements if row["property"] == "dipole_debye"}
    compounds = catalogue_table("compounds.csv")
    return frozenset(flat_key(row["smiles"]) for row in compounds if row["inchikey"] in measured)


def is_held_out(smiles: str) -> bool:
    """True for a molecule with a measured dipole, and for a twentieth of the others."""
    key = flat_key(smiles)
    draw = int.from_bytes(hashlib.sha256(key.encode()).digest(), "big")
    return key in measured_dipoles() or draw % HELD_OUT_ONE_IN == 0
