"""DimeNet and DimeNet++ at their published sizes, against PyTorch Geometric.

usage: compare-peers dimenet [CASE...]

PyG's edges and triplets are built before its clock starts, and it runs at its best batch size.
Our time includes building them.
"""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from rdkit import Chem
from torch_geometric.nn.models import dimenet, dimenet_utils

from .common import ROOT, THREADS, criterion_ms, median_ms, report

SDF = ROOT / "solv-dimenet/benches/molecules128.sdf"
CUTOFF = 5.0
PEAK, PEAK_GFLOP = "peak/10_gflop", 10
SIZES = {
    "hidden_channels": 128,
    "out_channels": 1,
    "num_spherical": 7,
    "num_radial": 6,
    "output_initializer": "glorot_orthogonal",
}


@dataclass
class Batch:
    inputs: tuple[torch.Tensor, ...]
    edges: torch.Tensor
    triplets: tuple[torch.Tensor, ...]


def batch_of(molecules: list[Chem.Mol]) -> Batch:
    """The graph as PyG's compiled extensions would build it, but with no neighbour cap."""
    z = torch.tensor([atom.GetAtomicNum() for m in molecules for atom in m.GetAtoms()])
    pos = torch.cat([torch.tensor(m.GetConformer().GetPositions()) for m in molecules]).float()
    owner = torch.tensor([n for n, m in enumerate(molecules) for _ in m.GetAtoms()])
    near = (torch.cdist(pos, pos) < CUTOFF) & (owner[:, None] == owner[None])
    i, j = near.fill_diagonal_(False).nonzero().T
    degree = near.sum(1)
    ji = torch.repeat_interleave(degree[j])
    rank = torch.arange(len(ji)) - (degree[j].cumsum(0) - degree[j])[ji]
    kj = (degree.cumsum(0) - degree)[j][ji] + rank
    keep = j[kj] != i[ji]
    ji, kj = ji[keep], kj[keep]
    return Batch((z, pos, owner), torch.stack([j, i]), (i, j, i[ji], j[ji], j[kj], kj, ji))


def forward(model: torch.nn.Module, batch: Batch) -> torch.Tensor:
    dimenet.radius_graph = lambda *_, **__: batch.edges
    dimenet.triplets = lambda *_, **__: batch.triplets
    return model(*batch.inputs)


def infer(model: torch.nn.Module, batches: list[Batch]) -> None:
    with torch.inference_mode():
        for batch in batches:
            forward(model, batch)


def train(model: torch.nn.Module, batches: list[Batch]) -> None:
    adam = torch.optim.Adam(model.parameters(), lr=1e-6)
    for batch in batches:
        adam.zero_grad()
        forward(model, batch).abs().mean().backward()
        adam.step()


@dataclass
class Net:
    build: Callable[[], Any]
    # The multiply-adds that our forward pass spends on each atom, edge and triplet.
    costs: tuple[int, int, int]


SQUARE = 128 * 128
DIMENET = Net(
    lambda: dimenet.DimeNet(num_blocks=6, num_bilinear=8, **SIZES),
    (23 * SQUARE, SQUARE + 14 * 6 * 128 + 6 * (17 * SQUARE + 42 * 8 + 56 * 128), 6 * 7 * 128),
)
DIMENET_PP = Net(
    lambda: dimenet.DimeNetPlusPlus(
        num_blocks=4, int_emb_size=64, basis_emb_size=8, out_emb_channels=256, **SIZES
    ),
    (72 * SQUARE, SQUARE + 10 * 6 * 128 + 4 * (10 * SQUARE + 42 * 64), 4 * 7 * 64),
)


@dataclass
class Case:
    net: Net
    run: Callable[[torch.nn.Module, list[Batch]], None]
    batch_sizes: tuple[int, ...]
    target: float


CASES = {
    "inference/dimenet": Case(DIMENET, infer, (1, 4, 16), target=25),
    "inference/dimenet_pp": Case(DIMENET_PP, infer, (1, 2, 4, 8, 16), target=4),
    "training/dimenet_pp": Case(DIMENET_PP, train, (16,), target=3),
}


def peer_ms(case: Case, molecules: list[Chem.Mol]) -> tuple[float, int]:
    """PyG's time for all the molecules, at the batch size that is best on the first few."""
    model = case.net.build()

    def timed(size: int, count: int, repeats: int) -> float:
        batches = [batch_of(molecules[n : n + size]) for n in range(0, count, size)]
        return median_ms(lambda: case.run(model, batches), repeats)

    is_slow = case.net is DIMENET
    best = min(case.batch_sizes, key=lambda size: timed(size, 16 if is_slow else 64, repeats=1))
    return timed(best, len(molecules), repeats=1 if is_slow else 3), best


def gflop(case: Case, molecules: list[Chem.Mol]) -> float:
    whole = batch_of(molecules)
    counts = len(whole.inputs[0]), whole.edges.shape[1], len(whole.triplets[-1])
    passes = 3 if case.run is train else 1
    return 2e-9 * passes * sum(n * cost for n, cost in zip(counts, case.net.costs, strict=True))


def main(names: list[str]) -> None:
    if unknown := set(names) - set(CASES):
        sys.exit(f"no case {', '.join(unknown)}; there are {', '.join(CASES)}")
    torch.set_num_threads(THREADS)
    dimenet_utils.bessel_basis = functools.cache(dimenet_utils.bessel_basis)
    molecules = list(Chem.SDMolSupplier(str(SDF), removeHs=False, sanitize=False))
    for name in names or CASES:
        case = CASES[name]
        ours = criterion_ms("solv-dimenet", "dimenet", f"^({name}|{PEAK})$")
        peer, batch_size = peer_ms(case, molecules)
        peak = PEAK_GFLOP / ours[PEAK]
        report(
            f"{name}, {len(molecules)} molecules, PyG",
            ours[name],
            peer,
            case.target,
            peer_batch_size=batch_size,
            molecules_per_s=round(1000 * len(molecules) / ours[name], 1),
            peak_gflop_per_s=round(1000 * peak),
            share_of_peak=round(gflop(case, molecules) / ours[name] / peak, 2),
        )


if __name__ == "__main__":
    main(sys.argv[1:])
