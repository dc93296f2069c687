"""Write GPyTorch's losses, gradients and predictions for solv-gp's reference tests.

usage: python tools/references/gp.py > solv-gp/tests/data/gpytorch.json

Each case has a namesake in solv-gp/tests/gp/gpytorch.rs. Constraints are switched off, so that
gradients are in the hyperparameters' own values.
"""

import json
from dataclasses import dataclass

import gpytorch
import torch
from gpytorch import kernels, likelihoods, means, mlls, priors, variational
from gpytorch.distributions import MultivariateNormal
from torch import Tensor

ROWS, COLUMNS, QUERIES, INDUCING, BATCH, OUTPUTS = 40, 3, 5, 7, 16, 3
RAW = gpytorch.constraints.Positive(transform=None)


@dataclass
class Learned:
    """A parameter tensor, and whether solv-gp optimises its logarithm."""

    tensor: Tensor
    positive: bool


def drawn(tensor: Tensor, low: float, high: float) -> Learned:
    tensor.data.uniform_(low, high).round_(decimals=3)
    return Learned(tensor, positive=low > 0)


def normal(*shape: int) -> Tensor:
    return torch.randn(*shape).round(decimals=3)


def gradient(tensor: Tensor) -> Tensor:
    assert tensor.grad is not None
    return tensor.grad.flatten()


class Similarity(kernels.Kernel):
    """The Tanimoto kernels, which GPyTorch lacks. Signs are split as solv-gp splits them."""

    def __init__(self, min_max: bool) -> None:
        super().__init__()
        self.min_max = min_max

    def forward(self, a: Tensor, b: Tensor, **_: object) -> Tensor:
        if self.min_max:
            a, b = (torch.cat([x.relu(), (-x).relu()], -1) for x in (a, b))
            return torch.minimum(a[:, None], b).sum(-1) / torch.maximum(a[:, None], b).sum(-1)
        return a @ b.T / (a.square().sum(-1)[:, None] + b.square().sum(-1) - a @ b.T)


class Spectral(kernels.SpectralMixtureKernel):
    """GPyTorch's kernel with normalised weights, or its parameters in the multivariate formula."""

    multivariate = False

    def forward(self, a: Tensor, b: Tensor, **options: object) -> Tensor:
        if not self.multivariate:
            return super().forward(a, b, **options) / self.mixture_weights.sum() ** (COLUMNS - 1)
        lag = (a[:, None] - b)[:, :, None]
        envelope = (-2 * (torch.pi * lag * self.mixture_scales[:, 0]).square().sum(-1)).exp()
        wave = (2 * torch.pi * (lag * self.mixture_means[:, 0]).sum(-1)).cos()
        return (self.mixture_weights * envelope * wave).sum(-1)


class OutputMeans(means.Mean):
    def __init__(self) -> None:
        super().__init__()
        self.levels = torch.nn.Parameter(torch.zeros(OUTPUTS))

    def forward(self, x: Tensor) -> Tensor:
        return self.levels[x[:, -1].long()]


class Prior(gpytorch.Module):
    def forward(self, x: Tensor) -> MultivariateNormal:
        return MultivariateNormal(self.mean(x), self.kernel(x))


class Exact(Prior, gpytorch.models.ExactGP):
    pass


class Variational(Prior, gpytorch.models.ApproximateGP):
    def __init__(self, inducing: Tensor) -> None:
        values = variational.CholeskyVariationalDistribution(INDUCING)
        super().__init__(variational.VariationalStrategy(self, inducing, values, jitter_val=0.0))


def stationary(nu: float | None, **options: object) -> tuple[kernels.Kernel, list[Learned]]:
    options = {"ard_num_dims": COLUMNS, "lengthscale_constraint": RAW} | options
    inner = kernels.RBFKernel(**options) if nu is None else kernels.MaternKernel(nu, **options)
    return scaled(inner, [drawn(inner.raw_lengthscale, 0.8, 2.0)])


def scaled(inner: kernels.Kernel, own: list[Learned]) -> tuple[kernels.Kernel, list[Learned]]:
    kernel = kernels.ScaleKernel(inner, outputscale_constraint=RAW)
    return kernel, [drawn(kernel.raw_outputscale, 0.5, 1.5), *own]


def make_kernel(name: str) -> tuple[kernels.Kernel, list[Learned]]:
    """The kernel, and its parameters in solv-gp's order."""
    match name:
        case "matern12":
            return stationary(0.5, ard_num_dims=None)
        case "matern32":
            return stationary(1.5)
        case "rbf":
            return stationary(None)
        case "priors":
            kernel, learned = stationary(None, lengthscale_prior=priors.GammaPrior(3.0, 2.0))
            kernel.register_prior("variance", priors.LogNormalPrior(0.0, 0.5), "outputscale")
            return kernel, learned
        case "tanimoto" | "min_max":
            return scaled(Similarity(min_max=name == "min_max"), [])
        case "spectral" | "spectral_product":
            raw = {f"mixture_{part}_constraint": RAW for part in ["weights", "means", "scales"]}
            mixture = Spectral(num_mixtures=2, ard_num_dims=COLUMNS, **raw)
            mixture.multivariate = name == "spectral"
            return mixture, [
                drawn(mixture.raw_mixture_weights, 0.2, 1.0),
                drawn(mixture.raw_mixture_means, -0.3, 0.3),
                drawn(mixture.raw_mixture_scales, 0.05, 0.2),
            ]
        case "algebra":
            first, of_first = stationary(None, ard_num_dims=2, active_dims=[2, 0])
            second, of_second = stationary(1.5)
            linear = kernels.LinearKernel(variance_constraint=RAW)
            learned = [*of_first, drawn(linear.raw_variance, 0.2, 1.0), *of_second]
            return first * linear + second, learned
        case "multi_output":
            shared, learned = stationary(None, active_dims=range(COLUMNS))
            index = kernels.IndexKernel(OUTPUTS, 2, var_constraint=RAW, active_dims=[COLUMNS])
            learned += [drawn(index.covar_factor, -1, 1), drawn(index.raw_var, 0.1, 0.5)]
            return shared * index, learned
    return stationary(2.5)


def make_mean(name: str) -> tuple[means.Mean, list[Learned]]:
    match name:
        case "rbf":
            return means.ZeroMean(), []
        case "algebra":
            linear = means.LinearMean(COLUMNS)
            return linear, [drawn(linear.bias, -1, 1), drawn(linear.weights, -1, 1)]
        case "multi_output":
            outputs = OutputMeans()
            return outputs, [drawn(outputs.levels, -1, 1)]
    constant = means.ConstantMean()
    return constant, [drawn(constant.raw_constant, -1, 1)]


def make_likelihood(name: str, known: Tensor) -> tuple[likelihoods.Likelihood, Learned]:
    if name == "known_noise":
        likelihood = likelihoods.FixedNoiseGaussianLikelihood(known, True, noise_constraint=RAW)
        return likelihood, drawn(likelihood.second_noise_covar.raw_noise, 0.05, 0.2)
    if name == "multi_output":
        likelihood = likelihoods.HadamardGaussianLikelihood(
            OUTPUTS, noise_constraint=RAW, task_feature_index=COLUMNS
        )
    else:
        likelihood = likelihoods.GaussianLikelihood(noise_constraint=RAW)
    return likelihood, drawn(likelihood.noise_covar.raw_noise, 0.05, 0.2)


def run(name: str) -> dict[str, object]:
    x, queries, inducing = (normal(rows, COLUMNS) for rows in (ROWS, QUERIES, INDUCING))
    y = (x[:, 0].sin() + 0.3 * normal(ROWS)).round(decimals=3)
    known = normal(ROWS).abs() + 0.01 if name == "known_noise" else torch.zeros(ROWS)
    if name == "multi_output":
        x, queries = (torch.cat([z, torch.randint(OUTPUTS, (len(z), 1))], 1) for z in (x, queries))
    # Differentiating in the inputs makes GPyTorch round a row's distance to itself up to 1e-8.
    x.requires_grad_(name != "matern12")

    (kernel, learned), (mean, of_mean) = make_kernel(name), make_mean(name)
    likelihood, noise = make_likelihood(name, known)
    learned += [*of_mean, noise]
    model: Prior
    if name == "svgp":
        model = Variational(inducing)
        values = model.variational_strategy._variational_distribution
        model.variational_strategy.variational_params_initialized.fill_(1)
        values.variational_mean.data = normal(INDUCING)
        values.chol_variational_covar.data = torch.eye(INDUCING) + normal(INDUCING, INDUCING) / 8
        learned.append(Learned(model.variational_strategy.inducing_points, positive=False))
    else:
        model = Exact(x, y, likelihood)
    if name == "sgpr":
        kernel = kernels.InducingPointKernel(kernel, inducing, likelihood)
        learned.append(Learned(kernel.inducing_points, positive=False))
    model.mean, model.kernel = mean, kernel

    if name == "svgp":
        loss = -mlls.VariationalELBO(likelihood, model, ROWS)(model(x[:BATCH]), y[:BATCH])
    else:
        extra = [[x]] if name == "multi_output" else []
        loss = -mlls.ExactMarginalLogLikelihood(likelihood, model)(model(x), y, *extra)
    loss.backward()

    case = {
        "x": x.flatten(),
        "y": y,
        "known_noise": known,
        "queries": queries.flatten(),
        "values": [each.tensor.flatten() for each in learned],
        "positive": [each.positive for each in learned for _ in range(each.tensor.numel())],
        "loss": loss,
        "gradient": torch.cat([gradient(each.tensor) for each in learned]),
        "input_gradient": gradient(x) if x.requires_grad else [],
    }
    if name == "svgp":
        by_column = torch.triu_indices(INDUCING, INDUCING).unbind()
        mean, root = values.variational_mean, values.chol_variational_covar
        case["distribution"] = torch.cat([mean, root.T[by_column]])
        case["distribution_gradient"] = torch.cat([mean.grad, root.grad.T[by_column]])
    with torch.no_grad():
        posterior = model.eval()(queries)
        covariance = posterior.covariance_matrix
        if name == "sgpr":
            # With its diagonal correction off, GPyTorch predicts without the variance that the
            # inducing points miss. Titsias's posterior has that term, so add it, by its kernels.
            covariance += kernel.base_kernel(queries).to_dense() - kernel(queries).to_dense()
        return case | {"mean": posterior.mean, "covariance": covariance.flatten()}


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    names = "matern12 matern32 matern52 rbf tanimoto min_max spectral spectral_product algebra"
    names += " priors known_noise multi_output sgpr svgp"
    with (
        gpytorch.settings.fast_computations(False, False, False),
        gpytorch.settings.sgpr_diagonal_correction(False),
    ):
        lines = [f'"{n}": {json.dumps(run(n), default=Tensor.tolist)}' for n in names.split()]
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
