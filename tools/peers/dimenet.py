"""DimeNet and DimeNet++ at their published sizes, against PyTorch Geometric.

usage: compare-peers dimenet [CASE...]

PyG's edges and triplets are built before its clock starts, and it runs at its best batch size.
Our time includes building them; that of `solv embed` also reading an SDF and writing JSON.
"""

import functools
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rdkit import Chem
from torch_geometric.nn.models import dimenet, dimenet_utils

from .common import OUR_ENVIRONMENT, ROOT, THREADS, criterion_ms, executable, median_ms, report

SDF = ROOT / "solv-dimenet/benches/molecules128.sdf"
CUTOFF = 5.0
SDF_COPIES = 24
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


def batch_of(molecules: list[Chem.Mol], cutoff: float = CUTOFF) -> Batch:
    """The graph as PyG's compiled extensions would build it, but with no neighbour cap."""
    z = torch.tensor([atom.GetAtomicNum() for m in molecules for atom in m.GetAtoms()])
    pos = torch.cat([torch.tensor(m.GetConformer().GetPositions()) for m in molecules]).float()
    owner = torch.tensor([n for n, m in enumerate(molecules) for _ in m.GetAtoms()])
    near = (torch.cdist(pos, pos) < cutoff) & (owner[:, None] == owner[None])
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
    repeats: int
    target: float


CASES = {
    "inference/dimenet": Case(DIMENET, infer, (2, 4, 8), repeats=1, target=25),
    "inference/dimenet_pp": Case(DIMENET_PP, infer, (4, 16, 32), repeats=3, target=4),
    "training/dimenet_pp": Case(DIMENET_PP, train, (16,), repeats=3, target=3),
}


def peer_ms(case: Case, model: torch.nn.Module, molecules: list[Chem.Mol]) -> tuple[float, int]:
    """PyG's best time for all the molecules, and the batch size that gave it."""
    times = []
    for size in case.batch_sizes:
        batches = [batch_of(molecules[n : n + size]) for n in range(0, len(molecules), size)]
        times.append((median_ms(functools.partial(case.run, model, batches), case.repeats), size))
    return min(times)


def embed_command(model: torch.nn.Module, molecules: list[Chem.Mol]) -> tuple[float, float, float]:
    """Run `solv embed` with PyG's weights: its time, its memory, and how far it is from PyG."""
    with tempfile.TemporaryDirectory() as folder:
        weights, sdf, output = (Path(folder, name) for name in ("w.pt", "in.sdf", "out.json"))
        torch.save(model.state_dict(), weights)
        sdf.write_text(SDF_COPIES * SDF.read_text())
        solv = executable("solv-cli", "--bin", "solv")
        command = [solv, "embed", f"--weights={weights}", f"-i{sdf}", f"-o{output}"]
        start, kilobytes = time.perf_counter(), 0
        with subprocess.Popen(command, env=OUR_ENVIRONMENT) as process:
            # `getrusage` would count this process's memory, which the child has until `exec`.
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                kilobytes = max([kilobytes, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
                time.sleep(0.02)
        elapsed = time.perf_counter() - start
        if process.returncode:
            sys.exit("solv embed failed")
        rows = json.loads(output.read_text())[:8]
    ours = torch.tensor([row["outputs"]["output_0"] for row in rows])
    with torch.inference_mode():
        theirs = forward(model, batch_of(molecules[:8])).flatten()
    return 1000 * elapsed, kilobytes / 1000, float((ours - theirs).abs().max() / theirs.abs().max())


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
        model = case.net.build()
        peer, batch_size = peer_ms(case, model, molecules)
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
        if case.run is infer:
            command_ms, megabytes, error = embed_command(model, molecules)
            count = SDF_COPIES * len(molecules)
            report(
                f"solv embed, {name.split('/')[1]}, {count} molecules, PyG",
                command_ms,
                SDF_COPIES * peer,
                case.target,
                molecules_per_s=round(1000 * count / command_ms, 1),
                peak_mb=round(megabytes),
                difference_from_peer=float(f"{error:.1g}"),
            )


if __name__ == "__main__":
    main(sys.argv[1:])
