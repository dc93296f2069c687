"""Export a foundation model's features for the molecules of an XYZ file.

usage: python -m export_features sevennet 7net-0 molecules.xyz features.csv
       python -m export_features mace MACE-OFF23_small.model molecules.xyz features.csv

Each frame's comment starts with its SMILES, as solv-dimenet's example `conformers` writes it.
Install `sevenn` or `mace-torch`, in separate environments: they need different versions of e3nn.
"""

import argparse
import importlib
import sys
from pathlib import Path

from .table import export, read_frames


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("family", choices=["sevennet", "mace"])
    parser.add_argument("weights", help="a file, or the name of a pre-trained SevenNet")
    parser.add_argument("molecules", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    if arguments.output.resolve() in (
        arguments.molecules.resolve(),
        Path(arguments.weights).resolve(),
    ):
        parser.error(f"{arguments.output} is an input")
    try:
        frames = read_frames(arguments.molecules)
        model = importlib.import_module(f".{arguments.family}", __package__).load(arguments.weights)
        left_out = export(model, frames, arguments.output)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    if left_out:
        sys.exit("\n".join(left_out))


if __name__ == "__main__":
    main()
