"""From the features of atoms to the table of molecules."""

import csv
import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import ase.io
import numpy as np
from ase import Atoms
from numpy.typing import NDArray

from pretraining.datafile import atomic

# The mean suits intensive properties, and the maximum lets one functional group stand out.
POOLINGS: dict[str, Callable[..., NDArray[np.floating]]] = {"mean": np.mean, "max": np.max}


@dataclass(frozen=True)
class FoundationModel:
    family: str
    weights: Path
    atomic_numbers: Collection[int]
    # `[atom, channel]`, unchanged by rotation.
    atom_features: Callable[[Atoms], NDArray[np.floating]]

    def identity(self) -> str:
        """The same for every export from these weights, wherever they are kept."""
        return f"{self.family}/{hashlib.sha256(self.weights.read_bytes()).hexdigest()[:16]}"


def read_frames(path: Path) -> list[Atoms]:
    """Every frame, with its SMILES under `info["smiles"]`."""
    frames: list[Atoms] = []
    try:
        for atoms in ase.io.iread(
            path, format="extxyz", properties_parser=lambda line: {"smiles": line.split()[0]}
        ):
            frames.append(atoms)
            if "smiles" not in atoms.info:
                raise ValueError(f"frame {len(frames)} has no SMILES as its comment")
    except (OSError, ValueError, LookupError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be read as XYZ: {error}") from error
    if not frames:
        raise ValueError(f"{path} has no frames")
    return frames


def export(model: FoundationModel, frames: Sequence[Atoms], output: Path) -> list[str]:
    """Write a row for each frame that the model can describe; say why it cannot the others."""
    identity, left_out, has_header = model.identity(), [], False
    with atomic(output) as file:
        table = csv.writer(file, lineterminator="\n")
        for number, atoms in enumerate(frames, start=1):
            smiles = atoms.info["smiles"]
            unknown = {atom.symbol for atom in atoms if atom.number not in model.atomic_numbers}
            if unknown:
                elements = ", ".join(sorted(unknown))
                left_out.append(f"frame {number}, {smiles}: the model does not know {elements}")
                continue
            features = model.atom_features(atoms)
            if not has_header:
                channels = range(features.shape[1])
                headings = [f"{model.family}_{name}:{i}" for name in POOLINGS for i in channels]
                table.writerow(["smiles", "model", *headings])
                has_header = True
            pooled = np.concatenate([pool(features, axis=0) for pool in POOLINGS.values()])
            table.writerow([smiles, identity, *(f"{value:.6e}" for value in pooled)])
        if not has_header:
            raise ValueError("\n".join(["no molecule could be exported", *left_out]))
    return left_out
