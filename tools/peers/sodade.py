"""One pre-training step of the published SoDaDE transformer, against PyTorch."""

import math

import torch
from torch import Tensor, nn

from .common import THREADS, criterion_ms, median_ms, report

BATCH, PROPERTIES, CLASSES, FEATURES, WIDTH, HEADS = 32, 12, 14, 384, 64, 16
LENGTH = 2 * PROPERTIES + 4
WORD, STRUCTURE, VALUE, MASK, START, END = range(6)
STEPS = 40


class Sodade(nn.Module):
    """The published net, from PyTorch's own layers. Like ours, it runs the head on masks alone."""

    def __init__(self) -> None:
        super().__init__()
        self.structure = nn.Sequential(nn.Linear(FEATURES, 1536), nn.ReLU(), nn.Linear(1536, WIDTH))
        self.kinds = nn.Embedding(6, WIDTH)
        self.words = nn.Embedding(CLASSES + PROPERTIES, WIDTH)
        self.value = nn.Linear(1, WIDTH)
        self.norm = nn.Sequential(nn.Dropout(0.1), nn.LayerNorm(WIDTH, eps=1e-12), nn.Dropout(0.1))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, 0.1, batch_first=True)
            for _ in range(5)
        )
        self.head = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.LayerNorm(4 * WIDTH), nn.Linear(4 * WIDTH, 1)
        )
        rates = torch.exp(-math.log(1e4) * torch.arange(0, WIDTH, 2) / WIDTH)
        angles = torch.arange(LENGTH)[:, None] * rates
        self.positions = torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)
        self.later = torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1)

    def forward(
        self, features: Tensor, words: Tensor, values: Tensor, masked: Tensor, missing: Tensor
    ) -> Tensor:
        unknown = masked | missing
        kinds = torch.full((BATCH, LENGTH), WORD)
        kinds[:, 0], kinds[:, 2], kinds[:, -1] = START, STRUCTURE, END
        kinds[:, 4:-1:2] = torch.where(unknown, MASK, VALUE)
        hidden = torch.zeros(BATCH, LENGTH, dtype=torch.bool)
        hidden[:, 4:-1:2] = missing

        content = torch.zeros(BATCH, LENGTH, WIDTH)
        content[:, 1:-1:2] = self.words(words)
        content[:, 2] = self.structure(features)
        content[:, 4:-1:2] = self.value(values[..., None]) * ~unknown[..., None]
        x = self.norm(content + self.kinds(kinds) + self.positions)
        for layer in self.layers:
            x = layer(x, src_mask=self.later, src_key_padding_mask=hidden)
        predictions: Tensor = self.head(x[:, 4:-1:2][masked])
        return predictions[:, 0]


def pytorch_ms() -> float:
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)
    net = Sodade()
    assert sum(parameter.numel() for parameter in net.parameters()) == 959_361
    optimiser = torch.optim.AdamW(net.parameters(), lr=1e-3, weight_decay=0.01, fused=True)
    features, values = torch.randn(BATCH, FEATURES), torch.randn(BATCH, PROPERTIES)
    orders = CLASSES + torch.rand(BATCH, PROPERTIES).argsort(dim=1)
    words = torch.cat([torch.randint(CLASSES, (BATCH, 1)), orders], dim=1)
    missing = torch.rand(BATCH, PROPERTIES) < 0.25

    def step() -> None:
        masked = (torch.rand(BATCH, PROPERTIES) < 0.3) & ~missing
        loss = (net(features, words, values, masked, missing) - values[masked]).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    return median_ms(step, repeats=STEPS)


def main() -> None:
    # Our time is that of a whole short run, which also makes the net and draws the sequences.
    ours = criterion_ms("solv-sodade", "sodade")[f"pretraining/{STEPS}_steps"] / STEPS
    report("SoDaDE pre-training step, batch 32, PyTorch", ours, pytorch_ms(), target=2)


if __name__ == "__main__":
    main()
