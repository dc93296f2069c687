"""The JSON Lines that `solv weights train` reads."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TextIO

FORMAT_VERSION = 1

# The elements of solvents, by symbol.
ATOMIC_NUMBERS = {
    "H": 1, "B": 5, "C": 6, "N": 7, "O": 8, "F": 9,
    "Si": 14, "P": 15, "S": 16, "Cl": 17, "Br": 35, "I": 53,
}  # fmt: skip

EV_PER_HARTREE = 27.211386246

Labels = Mapping[str, float | list[float]]


@dataclass(frozen=True)
class Target:
    name: str
    unit: str
    readout: Literal["sum", "mean", "dipole", "atom"]
    weight: float = 1.0


@dataclass(frozen=True)
class Structure:
    """A molecule with its positions in ångström."""

    smiles: str
    atomic_numbers: Sequence[int]
    positions: Sequence[Sequence[float]]


def header(targets: Iterable[Target]) -> str:
    declared = [asdict(target) for target in targets]
    return json.dumps({"format_version": FORMAT_VERSION, "targets": declared}) + "\n"


def row(structure: Structure, labels: Labels, held_out: bool) -> str:
    """One molecule's line. Raises ValueError if a number is not finite."""
    fields = {**asdict(structure), "labels": labels, "held_out": held_out}
    return json.dumps(fields, separators=(",", ":"), allow_nan=False) + "\n"


@contextmanager
def atomic(path: Path) -> Iterator[TextIO]:
    """A file that appears at `path` only once it is complete."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("w", encoding="utf-8") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
