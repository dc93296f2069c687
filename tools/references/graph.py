"""Write RDKit's answers for solv-graph's golden tests.

usage: python tools/references/graph.py > solv-graph/tests/data/rdkit.json
"""

import json
import math

import rdkit
from rdkit import Chem
from rdkit.Chem import (
    Descriptors,
    rdDistGeom,
    rdFingerprintGenerator,
    rdForceFieldHelpers,
    rdPartialCharges,
)

MOLECULES = r"""
O CO S=C=S ClCCl CC#N CN(C)C=O CS(C)=O O=S1(=O)CCCC1 C[N+](=O)[O-] O=[N+]([O-])c1ccccc1 N#Cc1ccccc1
COc1ccccc1 c1ccncc1 c1ccsc1 c1cc[nH]c1 Cn1ccnc1 c1ccc2ccccc2c1 CC1CCC(=O)O1 O=C1OCCO1 CN1CCCC1=O
O=C1CC[C@H]2CO[C@@H]1O2 CCOC(=O)[C@H](C)O C=C(C)[C@H]1CC=C(C)CC1 Cl/C=C/Cl Cl/C=C\Cl OCC(O)CO
OC(C(F)(F)F)C(F)(F)F BrCCI CCOP(=O)(OCC)OCC C[Si](C)(C)O[Si](C)(C)C COB(OC)OC CN(C)P(=O)(N(C)C)N(C)C
C1COCCOCCOCCO1 C1CO1 CC(=O)O CCN(CC)CC C1CC[C@H]2CCCC[C@@H]2C1 CCCCCCCCCCCC CN=[N+]=[N-] CN=C=O
"""
SMARTS = ["[OX2H]", "c", "[CX3]=[OX1]", "[R2]", "[#6;!H0]~[#7,#8]", "[$([CX4][F,Cl,Br,I])]", "*@*"]


def counts(molecule: Chem.Mol, radius: int) -> list[tuple[int, int]]:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=radius, fpSize=2048)
    return sorted(generator.GetCountFingerprint(molecule).GetNonzeroElements().items())


def conformer(molecule: Chem.Mol) -> Chem.Mol:
    embedded = Chem.AddHs(molecule)
    assert rdDistGeom.EmbedMolecule(embedded, randomSeed=42) == 0
    if rdForceFieldHelpers.MMFFOptimizeMolecule(embedded, maxIters=2000) < 0:
        rdForceFieldHelpers.UFFOptimizeMolecule(embedded, maxIters=2000)
    return embedded


def case(smiles: str) -> dict[str, object]:
    canonical = Chem.CanonSmiles(smiles)
    molecule = Chem.MolFromSmiles(canonical)
    kekule = Chem.Mol(molecule)
    Chem.Kekulize(kekule, clearAromaticFlags=True)
    embedded = conformer(molecule)
    rdPartialCharges.ComputeGasteigerCharges(embedded)
    descriptors = Descriptors.CalcMolDescriptors(molecule).values()
    return {
        "smiles": canonical,
        "spellings": [
            *Chem.MolToRandomSmilesVect(molecule, 3, randomSeed=1),
            Chem.MolToSmiles(kekule, kekuleSmiles=True),
            Chem.MolToSmiles(embedded, canonical=False),
        ],
        "flat": Chem.MolToSmiles(molecule, isomericSmiles=False),
        "descriptors": [float(f"{v:.9g}") if math.isfinite(v) else None for v in descriptors],
        "charges": [round(a.GetDoubleProp("_GasteigerCharge"), 8) for a in embedded.GetAtoms()],
        "bonds": [(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in embedded.GetBonds()],
        "morgan": [counts(molecule, radius) for radius in (1, 2)],
        "matches": [len(molecule.GetSubstructMatches(Chem.MolFromSmarts(s))) for s in SMARTS],
        "drawing": Chem.MolToMolBlock(molecule),
        "v3000": Chem.MolToV3KMolBlock(molecule),
        "conformer": Chem.MolToMolBlock(embedded),
        "xyz": Chem.MolToXYZBlock(embedded, precision=4),
    }


if __name__ == "__main__":
    reference = {
        "rdkit": rdkit.__version__,
        "names": [name for name, _ in Descriptors.descList],
        "smarts": SMARTS,
        "cases": [case(smiles) for smiles in MOLECULES.split()],
    }
    print(json.dumps(reference, separators=(",", ":")))
