"""Compares a differentiable op, and its gradient, with a reference on the CPU."""

import torch

from inputs import TOLERANCE, widened


def assert_same_with_gradient(op, reference, input, device, reference_type=None):
    ours = input.to(device, copy=True).requires_grad_()
    theirs = widened(input).to(reference_type, copy=True).requires_grad_()
    output, expected = op(ours), reference(theirs)
    grad = torch.randn(expected.shape).to(input.dtype)
    output.backward(grad.to(device))
    expected.backward(grad.to(expected.dtype))
    for actual, wanted in ((output, expected), (ours.grad, theirs.grad)):
        torch.testing.assert_close(actual.cpu(), wanted.to(input.dtype), **TOLERANCE[input.dtype])
