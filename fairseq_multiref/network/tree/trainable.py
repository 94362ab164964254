"""Linear layers for training, whose backward pass skips the nodes that the loss doesn't depend on."""

from typing import Any

import torch
from torch import Tensor, nn

from .kernels import product
from .layers import joined_weights

_CPU_COLUMNS = 4096  # oneDNN copies a transposed input, so the output layer's gradient is made in parts
_CPU_SOFTMAX_ROWS, _GPU_SOFTMAX_ROWS = 64, 4096  # the logits become probabilities in place, this many rows at a time


class Trainable:
    """A `Linear` over N nodes, with products in `dtype`.

    If only some nodes get a gradient, set `needed` to their sorted numbers before the backward pass. The minimum loss
    sets it to the nodes of the winning references, which are known only after the forward pass.
    """

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.needed: Tensor | None = None

    def __call__(self, x: Tensor, *modules: nn.Linear) -> Tensor:
        return _Linear.apply(x.to(self.dtype), *joined_weights(modules, self.dtype), self)

    def log_probabilities(self, x: Tensor, module: nn.Linear, nodes: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Apply the output layer `module`, which has no bias, and a log-softmax to the features `x` [N, D].

        Returns the log-probabilities [E] of `targets` [E] at `nodes` [E], and each node's sum over all tokens [N].
        """
        return _LogProbabilities.apply(x.to(self.dtype), module.weight, nodes, targets, self)

    def needed_rows(self, rows: Tensor) -> Tensor:
        """From a row for each node to a row for each needed one."""
        return rows if self.needed is None else rows.index_select(0, self.needed)

    def gradients(
        self, x: Tensor, weight: Tensor, output_grad: Tensor, trains_weight: bool = True
    ) -> tuple[Tensor, Tensor | None]:
        """The gradients of `x` and `weight` in `x @ weight.T`. `output_grad` has the needed rows only."""
        x_grad = product(output_grad, weight.T)
        if self.needed is not None:
            x_grad = torch.zeros_like(x).index_copy_(0, self.needed, x_grad)
        if not trains_weight:
            return x_grad, None
        inputs = self.needed_rows(x).T
        if len(weight) <= _CPU_COLUMNS or not x.is_cpu:
            return x_grad, product(output_grad.T, inputs)
        weight_grad = torch.empty_like(weight)
        for rows, columns in zip(weight_grad.split(_CPU_COLUMNS), output_grad.split(_CPU_COLUMNS, 1), strict=True):
            rows.copy_(product(columns.T, inputs))
        return x_grad, weight_grad


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, trainable: Trainable) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.trainable = trainable
        return product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        _, trains_weight, trains_bias, _ = ctx.needs_input_grad
        output_grad = ctx.trainable.needed_rows(gradient)
        x_grad, weight_grad = ctx.trainable.gradients(x, weight, output_grad, trains_weight)
        bias_grad = output_grad.sum(0) if trains_bias else None
        return x_grad, weight_grad, bias_grad, None


def _first_occurrences(values: Tensor) -> Tensor:
    """For each of the `values`, the index of the first that equals it. `unique` would wait for the device."""
    in_order, order = values.sort(stable=True)
    return order[torch.searchsorted(in_order, values)]


class _LogProbabilities(torch.autograd.Function):
    """`Trainable.log_probabilities`.

    It holds one array [N, vocabulary], in the products' precision, where autograd would hold several in fp32. That
    array is first the logits, then the probabilities, and in the backward pass the logits' gradient.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, nodes: Tensor, targets: Tensor, trainable: Trainable
    ) -> tuple[Tensor, Tensor]:
        exact = torch.promote_types(x.dtype, torch.float32)
        logit_sums = x.to(exact) @ weight.sum(0, dtype=exact)
        weight = weight.to(x.dtype)
        logits = product(x, weight)
        target_logits = logits[nodes, targets].to(exact)
        max_logits = logits.amax(1).to(exact)

        probabilities = logits
        for block in probabilities.split(_CPU_SOFTMAX_ROWS if x.is_cpu else _GPU_SOFTMAX_ROWS):
            block.copy_(block.softmax(1))
        # For any token, and so for the best one: logsumexp of the logits = its logit - its log-probability.
        normalizers = max_logits - probabilities.amax(1).to(exact).log()

        ctx.save_for_backward(x, weight, probabilities, nodes, targets)
        ctx.trainable = trainable
        return target_logits - normalizers[nodes], logit_sums - len(weight) * normalizers

    @staticmethod
    def backward(ctx: Any, target_grad: Tensor, total_grad: Tensor) -> tuple[Tensor | None, ...]:
        """A logit's gradient is `probability * normalizer_grad + total_grad`, plus `target_grad` if it is a target."""
        x, weight, probabilities, nodes, targets = ctx.saved_tensors
        trainable, vocabulary_size = ctx.trainable, len(weight)
        normalizer_grad = -(vocabulary_size * total_grad).index_add(0, nodes, target_grad)

        # A target's terms nearly cancel, so they are added in full precision. References may share a (node, target).
        first = _first_occurrences(nodes * vocabulary_size + targets)
        entry_grad = probabilities[nodes, targets] * normalizer_grad[nodes] + total_grad[nodes]
        entry_grad = entry_grad.index_add(0, first, target_grad)[first].to(x.dtype)

        logit_grad = trainable.needed_rows(probabilities)
        scale = trainable.needed_rows(normalizer_grad)[:, None].to(x.dtype)
        shift = trainable.needed_rows(total_grad)[:, None].to(x.dtype)
        torch.addcmul(shift, logit_grad, scale, out=logit_grad)
        if trainable.needed is None:
            logit_grad[nodes, targets] = entry_grad
        else:
            # An entry of a node that has no row is replaced by one that has. Leaving it out would wait for the device.
            rows = torch.searchsorted(trainable.needed, nodes).clamp(max=len(logit_grad) - 1)
            has_row = trainable.needed[rows] == nodes
            entries = torch.where(has_row, torch.arange(len(nodes), device=x.device), has_row.int().argmax())
            logit_grad[rows[entries], targets[entries]] = entry_grad[entries]

        x_grad, weight_grad = trainable.gradients(x, weight, logit_grad)
        return x_grad, weight_grad, None, None, None
