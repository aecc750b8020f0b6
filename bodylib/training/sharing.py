"""One batch over several workers, with the gradients that one process would get.

Each runs the trunk on its share of the pictures. The features are then gathered, so that the loss sees all of them.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from bodylib import workers


class _Total(torch.autograd.Function):
    """The sum of a tensor over the workers. Its gradient is summed likewise."""

    @staticmethod
    def forward(_: Any, own: Tensor) -> Tensor:
        total = own.clone(memory_format=torch.contiguous_format)
        workers.join().all_reduce(total)
        return total

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return _Total.forward(context, *gradients)


def gathered(own: Tensor, start: int, total: int) -> Tensor:
    """(total, units), from each worker's rows (own, units) and the place where they start."""
    return _Total.apply(F.pad(own.float(), (0, 0, start, total - start - len(own))))


def shared_features(trunk: Callable[[Tensor], Tensor], pictures: Tensor, batch: int) -> Tensor:
    """The whole batch's features, from this worker's share of its pictures."""
    if workers.count() == 1:
        return trunk(pictures)
    with _WholeBatch(len(pictures) / batch):
        features = trunk(pictures)
    return gathered(features, workers.share(batch).start, batch)


def average_gradients(weights: Sequence[Tensor]) -> None:
    if workers.count() > 1:
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        mean = _Total.apply(torch.cat([each.flatten() for each in gradients])) / workers.count()
        for gradient, part in zip(gradients, mean.split([each.numel() for each in gradients]), strict=True):
            gradient.copy_(part.view(gradient.shape))


class _WholeBatch(TorchFunctionMode):
    """BatchNorm with the statistics of all the workers' pictures. torch's SyncBatchNorm refuses a CPU."""

    def __init__(self, share: float) -> None:
        self.share = share

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is not F.batch_norm or not options["training"]:
            return function(*arguments, **(options or {}))
        maps, running_mean, running_variance = arguments
        moments = torch.var_mean(maps.float(), (0, 2, 3), correction=0)
        own_variance, own_mean = (each.double() for each in moments)  # the difference below cancels digits
        mean, square = _Total.apply(self.share * torch.stack([own_mean, own_variance + own_mean.square()]))
        mean, variance = mean.float(), (square - mean.square()).float()
        values = maps[:, 0].numel() / self.share
        running_mean.lerp_(mean.detach(), options["momentum"])
        running_variance.lerp_(variance.detach() * values / (values - 1), options["momentum"])
        scale = options["weight"] * (variance + options["eps"]).rsqrt()
        return ((maps - mean[:, None, None]) * scale[:, None, None] + options["bias"][:, None, None]).to(maps.dtype)
