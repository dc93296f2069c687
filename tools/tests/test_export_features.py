"""The exporters, each where its package is installed: `python -m pytest tests` in tools/."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

WATER = "3\nO water\nO 0 0 0\nH 0.96 0 0\nH -0.24 0.93 0\n"
WATER_MOVED = "3\n[H]O[H]\nH 1 2.93 2.76\nO 1 2 3\nH 1 2 3.96\n"
FORMALDEHYDE = "4\nC=O\nC 0 0 0\nO 1.21 0 0\nH -0.58 0.94 0\nH -0.58 -0.94 0\n"
RADON = "1\n[Rn]\nRn 0 0 0\n"


def export(folder, family, weights, frames, output="features.csv"):
    (folder / "molecules.xyz").write_text(frames)
    paths = [folder / "molecules.xyz", folder / output]
    command = [sys.executable, "-m", "export_features", family, weights, *paths]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


def checked_export(folder, family, weights):
    """The model's name and the features of water, after the checks that suit every model."""
    run = export(folder, family, weights, WATER + RADON + WATER_MOVED + FORMALDEHYDE)
    assert run.returncode == 1
    assert "frame 2, [Rn]: the model does not know Rn" in run.stderr
    header, *rows = csv.reader((folder / "features.csv").read_text().splitlines())
    assert header[:3] == ["smiles", "model", f"{family}_mean:0"]
    assert [row[0] for row in rows] == ["O", "[H]O[H]", "C=O"]
    water, moved, formaldehyde = np.array([row[2:] for row in rows], dtype=float)
    np.testing.assert_allclose(water, moved, atol=1e-4)
    assert not np.allclose(water, formaldehyde, atol=1e-3)
    return rows[0][1], water


def random_mace(path, seed):
    import torch
    from e3nn import o3
    from mace import modules

    torch.manual_seed(seed)
    interaction = modules.RealAgnosticResidualInteractionBlock
    model = modules.MACE(
        r_max=4.0,
        num_bessel=4,
        num_polynomial_cutoff=5,
        max_ell=1,
        interaction_cls=interaction,
        interaction_cls_first=interaction,
        num_interactions=2,
        num_elements=3,
        hidden_irreps=o3.Irreps("4x0e + 4x1o"),
        MLP_irreps=o3.Irreps("4x0e"),
        atomic_energies=np.zeros(3),
        avg_num_neighbors=3.0,
        atomic_numbers=[1, 6, 8],
        correlation=2,
        gate=torch.nn.functional.silu,
    )
    torch.save(model, path)
    return path


def test_mace_gives_both_layers_and_is_named_by_its_weights(tmp_path):
    pytest.importorskip("mace")
    first, water = checked_export(tmp_path, "mace", random_mace(tmp_path / "a.model", 0))
    second, _ = checked_export(tmp_path, "mace", random_mace(tmp_path / "a.model", 1))
    layers, channels, poolings = 2, 4, 2
    assert len(water) == layers * channels * poolings
    assert first != second


def test_sevennet_gives_what_its_own_calculator_reads_the_energy_from(tmp_path):
    pytest.importorskip("sevenn")
    from ase.io import read
    from sevenn.calculator import SevenNetCalculator

    _, water = checked_export(tmp_path, "sevennet", "7net-0")
    calculator, seen = SevenNetCalculator("7net-0"), []
    calculator.model.reduce_input_to_hidden.register_forward_pre_hook(
        lambda _, inputs: seen.append(inputs[0]["x"].detach().numpy())
    )
    calculator.calculate(read(tmp_path / "molecules.xyz", 0))
    np.testing.assert_allclose(water, np.r_[seen[0].mean(0), seen[0].max(0)], atol=1e-5)


@pytest.mark.parametrize(
    ("frames", "output", "message"),
    [
        ("", "features.csv", "has no frames"),
        (WATER[:-16], "features.csv", "cannot be read as XYZ"),
        (WATER.replace("O water", ""), "features.csv", "frame 1 has no SMILES"),
        (WATER, "molecules.xyz", "is an input"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(tmp_path, frames, output, message):
    pytest.importorskip("ase")
    run = export(tmp_path, "mace", "absent.model", frames, output)
    assert run.returncode != 0 and message in run.stderr and "Traceback" not in run.stderr
    assert (tmp_path / "molecules.xyz").read_text() == frames
    assert not (tmp_path / "features.csv").exists()
