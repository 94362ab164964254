"""Matrix products whose backward pass skips the tokens that the loss doesn't depend on."""

from typing import Any

import torch
from torch import Tensor

from .kernels import product
from .layers import joined

_CPU_COLUMNS = 4096  # oneDNN copies a transposed input, so the output layer's gradient is made in parts


class Trainable:
    """Linear layers over N nodes. Set `needed` to some nodes before the backward pass if the others get no gradient.

    The minimum loss sets it to the winners' nodes, which are known only after the forward pass.
    """

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.needed: Tensor | None = None

    def __call__(self, x: Tensor, *modules: Any) -> Tensor:
        return _Linear.apply(x.to(self.dtype), *joined(modules, self.dtype), self)

    def log_probabilities(self, x: Tensor, module: Any, nodes: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Under the output layer: those of `targets` [E] at `nodes` [E], and each node's sum over all tokens [N]."""
        return _LogProbabilities.apply(x.to(self.dtype), module.weight, nodes, targets, self)

    def take(self, rows: Tensor) -> Tensor:
        return rows if self.needed is None else rows.index_select(0, self.needed)

    def gradients(self, x: Tensor, weight: Tensor, taken: Tensor, trained: bool = True) -> tuple[Tensor, Tensor | None]:
        """Those of x and of a weight that is `trained`, from the needed rows of the output's gradient."""
        of_x = product(taken, weight.T)
        if self.needed is not None:
            of_x = torch.zeros_like(x).index_copy_(0, self.needed, of_x)
        if not trained:
            return of_x, None
        inputs = self.take(x).T
        if len(weight) <= _CPU_COLUMNS or not x.is_cpu:
            return of_x, product(taken.T, inputs)
        of_weight = torch.empty_like(weight)
        for rows, columns in zip(of_weight.split(_CPU_COLUMNS), taken.split(_CPU_COLUMNS, 1), strict=True):
            rows.copy_(product(columns.T, inputs))
        return of_x, of_weight


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, owner: Trainable) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.owner = owner
        return product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        taken = ctx.owner.take(gradient)
        _, trains_weight, trains_bias, _ = ctx.needs_input_grad
        of_x, of_weight = ctx.owner.gradients(*ctx.saved_tensors, taken, trains_weight)
        return of_x, of_weight, taken.sum(0) if trains_bias else None, None


class _LogProbabilities(torch.autograd.Function):
    """Holds one [N, vocabulary] array, in the products' precision, where autograd would hold several in fp32."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, nodes: Tensor, targets: Tensor, owner: Trainable) -> Any:
        exact = torch.promote_types(x.dtype, torch.float32)
        totals = x.to(exact) @ weight.sum(0, dtype=exact)
        logits = product(x, weight := weight.to(x.dtype))
        picked, largest = logits[nodes, targets].to(exact), logits.amax(1).to(exact)
        for block in logits.split(64 if x.is_cpu else 4096):
            block.copy_(block.softmax(1))
        normalizers = largest - logits.amax(1).to(exact).log()
        ctx.save_for_backward(x, weight, logits, nodes, targets)
        ctx.owner = owner
        return picked - normalizers[nodes], totals - len(weight) * normalizers

    @staticmethod
    def backward(ctx: Any, of_picked: Tensor, of_totals: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, probabilities, nodes, targets = ctx.saved_tensors
        owner, size = ctx.owner, len(weight)
        of_normalizers = -(size * of_totals).index_add(0, nodes, of_picked)
        # The entries of the targets nearly cancel, so they are added up in full precision.
        entries, entry_of = (nodes * size + targets).unique(return_inverse=True)
        nodes, targets = entries // size, entries % size
        values = (probabilities[nodes, targets] * of_normalizers[nodes] + of_totals[nodes]).index_add(
            0, entry_of, of_picked
        )
        taken = owner.take(probabilities)
        scale, shift = (owner.take(column)[:, None].to(x.dtype) for column in (of_normalizers, of_totals))
        torch.addcmul(shift, taken, scale, out=taken)
        if owner.needed is not None:
            kept = torch.isin(nodes, owner.needed)
            nodes, targets, values = torch.searchsorted(owner.needed, nodes[kept]), targets[kept], values[kept]
        taken[nodes, targets] = values.to(x.dtype)
        return *owner.gradients(x, weight, taken), None, None, None
