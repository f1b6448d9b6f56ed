"""Generates random inputs for the tests. conftest.py seeds torch before each test."""

import torch

DTYPES = [torch.float32, torch.float64, torch.float16]
TOLERANCE = {
    torch.float16: {"rtol": 2e-3, "atol": 2e-3},
    torch.float32: {"rtol": 1e-4, "atol": 2e-5},
    torch.float64: {"rtol": 1e-10, "atol": 1e-10},
}
NAN, INF = float("nan"), float("inf")


def clustered(count, objects=None, dtype=torch.float32):
    """Returns boxes that are jittered around objects of many sizes, and their scores."""
    objects = objects or count // 12 + 1
    owner = torch.randint(objects, (count,))
    size = (8 * 30 ** torch.rand(objects, 1) * (0.5 + torch.rand(objects, 2)))[owner]
    centre = 300 + 1000 * torch.rand(objects, 2)[owner] + 0.12 * size * torch.randn(count, 2)
    size = size * (0.15 * torch.randn(count, 2)).exp()
    boxes = torch.cat((centre - size / 2, centre + size / 2), 1)
    return boxes.to(dtype), torch.rand(count).to(dtype)


def regions(count, batch, height, width, dtype=torch.float32):
    """Returns regions of many sizes, some of which extend beyond the feature map."""
    extent = torch.tensor([width, height])
    corner = (1.3 * torch.rand(count, 2) - 0.3) * extent
    size = torch.rand(count, 2) ** 2 * extent * 1.2
    return torch.cat((torch.randint(batch, (count, 1)), corner, corner + size), 1).to(dtype)


def strided(tensor):
    """Returns the same values in a tensor that is not contiguous and has a storage offset."""
    return torch.stack((torch.zeros_like(tensor), tensor), -1)[..., 1]


def widened(tensor):
    """Converts a half tensor to float32, because the references have no half arithmetic."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
