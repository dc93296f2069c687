"""Write PyTorch's and GPyTorch's results for the tests of `solv_pipeline::paper`.

usage: python tools/references/paper.py > solv-pipeline/tests/data/pytorch.json

The layer is PyTorch's own encoder layer. The loss is GPyTorch's, through that layer.
"""

import json

import gpytorch
import torch
from torch import Tensor, nn

ROWS, COLUMNS, WIDTH = 9, 3, 4
LENGTHSCALE, NOISE = 1.5, 0.1


def dense(weight: Tensor, bias: Tensor) -> Tensor:
    """A linear layer as solv lays it out: `[input, output]`, then the bias."""
    return torch.cat([weight.T.flatten(), bias])


def run(heads: int) -> dict[str, object]:
    layer = nn.TransformerEncoderLayer(
        WIDTH, heads, 2 * WIDTH, dropout=0.0, batch_first=True, norm_first=True
    )
    attention, read_out = layer.self_attn, nn.Linear(WIDTH, 1)
    tables = [torch.randn(COLUMNS, WIDTH, requires_grad=True) for _ in range(2)]
    later = [attention.out_proj, layer.linear1, layer.linear2, read_out]
    maps = [(attention.in_proj_weight, attention.in_proj_bias)]
    maps += [(linear.weight, linear.bias) for linear in later]
    learned = [*tables, *(tensor for pair in maps for tensor in pair)]
    for tensor in learned:
        tensor.data.uniform_(-1, 1).round_(decimals=3)

    def flat(tensors: list[Tensor]) -> Tensor:
        direction, origin, joint_weight, joint_bias, *rest = tensors
        weights = [*joint_weight.chunk(3), *rest[::2]]
        biases = [*joint_bias.chunk(3), *rest[1::2]]
        return torch.cat([direction.flatten(), origin.flatten(), *map(dense, weights, biases)])

    x, y = torch.randn(ROWS, COLUMNS).round(decimals=3), torch.randn(ROWS).round(decimals=3)
    output = x + read_out(layer(x[..., None] * tables[0] + tables[1]))[..., 0]
    kernel = gpytorch.kernels.RBFKernel()
    kernel.lengthscale = LENGTHSCALE
    covariance = kernel(output).add_jitter(NOISE)
    prior = gpytorch.distributions.MultivariateNormal(torch.zeros(ROWS), covariance)
    loss = -prior.log_prob(y) / ROWS
    return {
        "heads": heads,
        "x": x.flatten(),
        "y": y,
        "weights": flat(learned),
        "output": output.flatten(),
        "loss": loss,
        "gradient": flat(list(torch.autograd.grad(loss, learned))),
    }


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    print(json.dumps([run(heads) for heads in (1, 2, 4)], default=Tensor.tolist))


if __name__ == "__main__":
    main()
