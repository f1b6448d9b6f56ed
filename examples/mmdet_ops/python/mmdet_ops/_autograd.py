"""Attaches a gradient to an op, on every torch from 1.13."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch.autograd.function import once_differentiable


def differentiable(
    op: Callable[..., Any], save: Callable[..., None], backward: Callable[..., Any]
) -> Callable[..., Any]:
    """Returns a differentiable version of `op`.

    `save(ctx, inputs, output)` stores in `ctx` whatever `backward` needs.
    """
    gradient = once_differentiable(backward)
    if hasattr(torch.library, "register_autograd"):
        torch.library.register_autograd(op, gradient, setup_context=save)  # type: ignore[arg-type]
        return op

    class Function(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, *inputs: Any) -> Any:
            output = op(*inputs)
            save(ctx, inputs, output)
            return output

        @staticmethod
        def backward(ctx: Any, *grads: Any) -> Any:
            return gradient(ctx, *grads)

    apply: Callable[..., Any] = Function.apply
    return apply
