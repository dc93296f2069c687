"""Write the SMILES of neutral, solvent-like molecules, in a fixed random order.

They are the catalogue, the small molecules that the package `chemicals` lists, and variants of
both with one atom swapped for another element, which even out the rare elements.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import distribution
from itertools import zip_longest
from pathlib import Path

from rdkit import Chem, rdBase

from .datafile import ATOMIC_NUMBERS, atomic
from .split import catalogue_table, flat_key, measured_dipoles

SEED = 0
# Users will ask about all of the catalogue, so it has the looser limit.
MAX_CATALOGUE_HEAVY_ATOMS = 30
MAX_HEAVY_ATOMS = 12
SMILES_COLUMN = 4

END_GROUP = "[CH3,F,Cl,Br,I;$(*[#6])]"
# Each new element, and the atoms that it may replace and leave a plausible molecule.
SUBSTITUTIONS = {
    "B": "[$([NX3;H0]([CX4])([CX4])[CX4]),$([CX4;H1]([#6,OX2])([#6,OX2])[#6,OX2])]",
    "Si": "[CX4;H0,H1,H2;!$(*[!#6;!O;!F;!Cl])]",
    "P": "[NX3;H0;!$(*[!#6]);!$(*C=*)]",
    "S": "[$([#8X2]);!$(*~[!#6]),$(O=[#6])]",
    "F": END_GROUP,
    "Cl": END_GROUP,
    "Br": END_GROUP,
    "I": END_GROUP,
}


def solvent_like(smiles: str, max_heavy_atoms: int) -> str | None:
    """The canonical SMILES, if it is one small, neutral, closed-shell molecule of our elements."""
    molecule = Chem.MolFromSmiles(smiles) if "." not in smiles else None
    if molecule is None or not 0 < molecule.GetNumHeavyAtoms() <= max_heavy_atoms:
        return None
    is_ordinary = Chem.GetFormalCharge(molecule) == 0 and all(
        atom.GetSymbol() in ATOMIC_NUMBERS
        and atom.GetNumRadicalElectrons() == 0
        and atom.GetIsotope() == 0
        for atom in molecule.GetAtoms()
    )
    return Chem.MolToSmiles(molecule) if is_ordinary else None


def listed_smiles() -> Iterator[str]:
    folder = Path(str(distribution("chemicals").locate_file("chemicals/Identifiers")))
    for path in sorted(folder.glob("chemical identifiers *.tsv")):
        with path.open(encoding="utf-8") as file:
            yield from (line.split("\t")[SMILES_COLUMN] for line in file)


def variants(parents: Sequence[str], symbol: str) -> Iterator[str]:
    """Each parent that has a site for the element, in random order, with one such site swapped."""
    rng = random.Random(f"{SEED} {symbol}")
    pattern = Chem.MolFromSmarts(SUBSTITUTIONS[symbol])
    for parent in rng.sample(parents, len(parents)):
        molecule = Chem.MolFromSmiles(parent)
        if molecule.GetNumHeavyAtoms() > MAX_HEAVY_ATOMS:
            continue
        if sites := molecule.GetSubstructMatches(pattern):
            Chem.RemoveStereochemistry(molecule)
            atom = molecule.GetAtomWithIdx(rng.choice(sites)[0])
            atom.SetAtomicNum(ATOMIC_NUMBERS[symbol])
            atom.SetNumExplicitHs(0)
            atom.SetNoImplicit(False)
            if not Chem.SanitizeMol(molecule, catchErrors=True):
                yield Chem.MolToSmiles(molecule)


def add(found: dict[str, str], candidates: Iterable[str], max_heavy_atoms: int, limit: int) -> int:
    """Adds new flat structures until `found` has `limit`, and returns how many that was."""
    before = len(found)
    for candidate in candidates:
        if len(found) >= limit:
            break
        if smiles := solvent_like(candidate, max_heavy_atoms):
            try:
                found.setdefault(flat_key(smiles), smiles)
            except ValueError:
                continue
    return len(found) - before


def assemble(count: int) -> dict[str, str]:
    """Up to `count` SMILES, by flat key."""
    found: dict[str, str] = {}
    catalogue = (row["smiles"] for row in catalogue_table("compounds.csv"))
    print(add(found, catalogue, MAX_CATALOGUE_HEAVY_ATOMS, count), "from the catalogue")
    print(add(found, listed_smiles(), MAX_HEAVY_ATOMS, count), "from `chemicals`")
    parents = list(found.values())
    rounds = zip_longest(*(variants(parents, symbol) for symbol in SUBSTITUTIONS))
    in_turn = (smiles for one_of_each in rounds for smiles in one_of_each if smiles)
    print(add(found, in_turn, MAX_HEAVY_ATOMS, count), "by substitution")
    return found


def elements(smiles: str) -> set[str]:
    return {atom.GetSymbol() for atom in Chem.AddHs(Chem.MolFromSmiles(smiles)).GetAtoms()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the .smi file to write")
    parser.add_argument("--count", type=int, default=52_000, help="how many (default: 52000)")
    arguments = parser.parse_args()
    rdBase.DisableLog("rdApp.*")

    found = assemble(arguments.count)
    if len(found) < arguments.count:
        raise SystemExit(f"the sources give only {len(found)} molecules, not {arguments.count}")
    molecules = random.Random(SEED).sample(sorted(found.values()), len(found))
    with atomic(arguments.output) as file:
        file.writelines(f"{smiles}\n" for smiles in molecules)

    counts = Counter(symbol for smiles in molecules for symbol in elements(smiles))
    print("molecules with", ", ".join(f"{symbol}: {counts[symbol]}" for symbol in ATOMIC_NUMBERS))
    measured = measured_dipoles()
    print(
        f"{len(measured & found.keys())} of {len(measured)} flat structures with a measured dipole"
    )


if __name__ == "__main__":
    main()
