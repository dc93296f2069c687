"""SMILES to conformer and descriptors, against RDKit in two processes."""

import multiprocessing

from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdDistGeom
from rdkit.Chem.rdForceFieldHelpers import MMFFOptimizeMolecule, UFFOptimizeMolecule

from .common import ROOT, THREADS, criterion_ms, median_ms, report

CASE = "batch/conformer_and_descriptors"


def conformer(molecule: Chem.Mol) -> Chem.Mol:
    embedded = Chem.AddHs(molecule)
    if rdDistGeom.EmbedMolecule(embedded, randomSeed=42) < 0:
        rdDistGeom.EmbedMolecule(embedded, randomSeed=42, useRandomCoords=True)
    if embedded.GetNumConformers() and MMFFOptimizeMolecule(embedded, maxIters=2000) < 0:
        UFFOptimizeMolecule(embedded, maxIters=2000)
    return embedded


def conformer_and_descriptors(smiles: str) -> None:
    molecule = Chem.MolFromSmiles(smiles)
    Descriptors.CalcMolDescriptors(molecule)
    conformer(molecule)


def main() -> None:
    rdBase.DisableLog("rdApp.*")
    smiles = (ROOT / "solv-graph/benches/molecules.smi").read_text().split()
    ours = criterion_ms("solv-graph", "graph", CASE)[CASE]
    with multiprocessing.Pool(THREADS) as pool:
        peer = median_ms(lambda: pool.map(conformer_and_descriptors, smiles, chunksize=4))
    report(f"conformer and descriptors, {len(smiles)} molecules, RDKit", ours, peer, target=2)


if __name__ == "__main__":
    main()
