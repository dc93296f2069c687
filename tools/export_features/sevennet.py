"""SevenNet (Park, Kim, Hwang and Han), from the package `sevenn`."""

from pathlib import Path

import numpy as np
import torch
from ase import Atoms
from numpy.typing import NDArray
from sevenn import _keys as keys
from sevenn.atom_graph_data import AtomGraphData
from sevenn.train.dataload import unlabeled_atoms_to_graph
from sevenn.util import load_checkpoint

from .table import FoundationModel


def load(weights: str) -> FoundationModel:
    """The scalars of the last interaction layer, from which the net reads each atom's energy."""
    checkpoint = load_checkpoint(weights)
    net = checkpoint.build_model().eval()
    if net.modal_map:
        raise ValueError(f"{weights} has several fidelities; choose a model with one")
    net.set_is_batch_data(False)
    layers = [name for name, _ in net.named_children()]
    while not layers[-1].endswith("equivariant_gate"):
        net.delete_module_by_key(layers.pop())

    @torch.no_grad()
    def atom_features(atoms: Atoms) -> NDArray[np.floating]:
        graph = AtomGraphData.from_numpy_dict(unlabeled_atoms_to_graph(atoms, net.cutoff))
        return net(graph)[keys.NODE_FEATURE].numpy()

    return FoundationModel(
        "sevennet", Path(checkpoint.checkpoint_path), net.type_map, atom_features
    )
