"""MACE (Batatia, Kovács, Simm, Ortner and Csányi), from the package `mace-torch`."""

from pathlib import Path

from mace.calculators import MACECalculator

from .table import FoundationModel


def load(weights: str) -> FoundationModel:
    """The invariant features of every interaction layer. The file is a pickle: trust its source."""
    calculator = MACECalculator(model_paths=Path(weights))
    return FoundationModel("mace", Path(weights), calculator.z_table.zs, calculator.get_descriptors)
