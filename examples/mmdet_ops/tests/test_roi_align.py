"""Compares RoIAlign and its gradient with torchvision and with the reference implementation."""

import mmdet_ops
import pytest
import torch

import peer
import references
from comparison import assert_same_with_gradient
from inputs import DTYPES, NAN, regions, strided, widened


def assert_like_torchvision(input, rois, size, scale, ratio, aligned, device):
    assert_same_with_gradient(
        lambda x: mmdet_ops.roi_align(x, rois.to(device), size, scale, ratio, "avg", aligned),
        lambda x: peer.ops.roi_align(x, widened(rois), size, scale, ratio, aligned),
        input,
        device,
    )


def assert_max_like_reference(input, rois, size, scale, ratio, aligned, device):
    assert_same_with_gradient(
        lambda x: mmdet_ops.roi_align(x, rois.to(device), size, scale, ratio, "max", aligned),
        lambda x: references.roi_align_max(x, rois, size, scale, ratio, aligned),
        input,
        device,
    )


@pytest.mark.parametrize("compare", [assert_like_torchvision, assert_max_like_reference])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("aligned", [True, False])
@pytest.mark.parametrize("ratio", [0, 1, 3])
def test_random_regions(device, compare, dtype, aligned, ratio):
    input, rois = torch.randn(3, 6, 11, 14).to(dtype), regions(25, 3, 44, 56, dtype)
    compare(input, rois, (3, 4), 0.25, ratio, aligned, device)


@peer.needs_torchvision
@pytest.mark.parametrize("aligned", [True, False])
@pytest.mark.parametrize("ratio", [0, 2, -1])
@pytest.mark.parametrize("map_size", [(6, 8), (1, 1)])
def test_edge_regions(device, aligned, ratio, map_size):
    empty, inverted, whole = [2, 2, 2, 2], [7, 5, 1, 0], [0, 0, 8, 6]
    outside, on_the_border, vast = [20, 20, 30, 30], [-1, -1, 9, 7], [-300, -200, 300, 200]
    rois = torch.tensor(
        [[1, *box] for box in (empty, inverted, whole, outside, on_the_border, vast)]
    )
    input = torch.randn(2, 2, *map_size).double()
    assert_like_torchvision(input, rois.double(), (4, 5), 1, ratio, aligned, device)


@pytest.mark.parametrize(("channels", "count", "size"), [(90, 2, 14), (1, 1100, 2), (19, 300, 3)])
def test_more_work_than_one_pass_takes(device, channels, count, size):
    input = torch.randn(2, channels, 9, 7).double()
    assert_like_torchvision(input, regions(count, 2, 9, 7).double(), size, 1, 0, True, device)


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_gradcheck(device, mode):
    input = torch.randn(2, 2, 4, 5, dtype=torch.float64, device=device, requires_grad=True)
    rois = regions(4, 2, 4, 5).to(device)
    layer = mmdet_ops.RoIAlign(2, sampling_ratio=2, pool_mode=mode)
    assert torch.autograd.gradcheck(lambda x: layer(x, rois), input, nondet_tol=1e-12)


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize(
    ("shape", "count"), [((2, 3, 5, 5), 0), ((0, 3, 5, 5), 0), ((2, 0, 5, 5), 4), ((2, 3, 0, 5), 4)]
)
def test_empty_inputs(device, mode, shape, count):
    input = torch.randn(shape, device=device, requires_grad=True)
    output = mmdet_ops.roi_align(input, regions(count, 2, 5, 5).to(device), 2, pool_mode=mode)
    output.sum().backward()
    assert torch.equal(output.cpu(), torch.zeros(count, shape[1], 2, 2))
    assert torch.equal(input.grad.cpu(), torch.zeros(shape))


def test_max_of_a_region_without_samples_is_zero(device):
    input = torch.randn(1, 1, 5, 5, device=device, requires_grad=True)
    rois = torch.tensor([[0.0, 2, 2, 2, 2], [0, 4, 4, 1, 1]], device=device)
    output = mmdet_ops.roi_align(input, rois, 2, pool_mode="max")
    output.sum().backward()
    assert not output.any()
    assert not input.grad.any()


@peer.needs_torchvision
@pytest.mark.parametrize("mode", ["avg", "max"])
def test_a_nan_feature_reaches_the_same_bins_as_in_torchvision(device, mode):
    input, rois = torch.randn(1, 1, 9, 9), regions(30, 1, 9, 9)
    input[0, 0, 4, 5] = NAN
    output = mmdet_ops.roi_align(input.to(device), rois.to(device), 3, pool_mode=mode)
    expected = peer.ops.roi_align(input, rois, 3, aligned=True).isnan()
    assert expected.any()
    assert torch.equal(output.isnan().cpu(), expected)


def test_strided_inputs_of_mixed_dtypes(device):
    rois = regions(9, 2, 8, 8)
    assert_same_with_gradient(
        lambda x: mmdet_ops.roi_align(strided(x), strided(rois.to(device)), (2, 3)).transpose(2, 3),
        lambda x: peer.ops.roi_align(x, rois, (2, 3), aligned=True).transpose(2, 3),
        torch.randn(2, 3, 8, 8).half(),
        device,
    )


def test_the_layer_passes_on_its_settings():
    input, rois = torch.randn(2, 3, 8, 8), regions(5, 2, 16, 16)
    layer = mmdet_ops.RoIAlign((2, 3), 0.5, 2, "max", False)
    expected = references.roi_align_max(input, rois, (2, 3), 0.5, 2, False)
    torch.testing.assert_close(layer(input.to(memory_format=torch.channels_last), rois), expected)
    assert "pool_mode='max'" in repr(layer)
