"""Compares soft_nms with the reference implementation."""

import mmdet_ops
import pytest
import torch

import references
from inputs import NAN, clustered, strided


@pytest.mark.parametrize("method", ["naive", "linear", "gaussian"])
@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize("count", [0, 1, 150])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_equals_the_reference(real_device, method, offset, count, dtype):
    boxes, scores = clustered(count, dtype=dtype)
    options = 0.3, 0.4, 0.05, method, offset
    inputs = (strided(each.to(real_device)) for each in (boxes, scores))
    dets, inds = mmdet_ops.soft_nms(*inputs, *options)
    lowered, expected = references.soft_nms(boxes, scores, *options)
    assert dets.device.type == inds.device.type == real_device
    assert inds.tolist() == expected
    torch.testing.assert_close(dets.cpu(), torch.cat((boxes[expected], lowered[:, None]), 1))


def test_defaults_on_a_worked_example():
    boxes = torch.tensor([[0, 0, 4, 1], [0, 0, 3, 1], [3, 0, 5, 1]]).half()
    scores = torch.tensor([1, 0.5, 0.25]).half()
    dets, inds = mmdet_ops.soft_nms(boxes.numpy(), scores.numpy())
    # Box 1 overlaps box 0 by 3/4; box 2 overlaps it by 1/5, which is below the threshold.
    assert inds.tolist() == [0, 2, 1]
    assert dets[:, 4].tolist() == [1, 0.25, 0.125]
    assert dets.dtype == "float16"
    assert scores.tolist() == [1, 0.5, 0.25]


@pytest.mark.parametrize("method", ["naive", "linear", "gaussian"])
def test_ties_nans_and_degenerate_boxes_rank_as_in_nms(method):
    boxes = torch.tensor([[0, 0, 1, 1], [5, 5, 5, 5], [5, 5, 5, 5], [0, 0, NAN, 1], [1, 1, 0, 0]])
    scores = torch.tensor([0.5, 0.5, NAN, 0.5, 0.5])
    result = mmdet_ops.soft_nms(boxes, scores, method=method)
    torch.testing.assert_close(result, mmdet_ops.nms(boxes, scores, 0.3), equal_nan=True)


def test_batched_equals_classes_moved_apart():
    boxes, scores = clustered(120, dtype=torch.float64)
    idxs = torch.randint(3, (120,))
    config = {"type": "soft_nms", "iou_threshold": 0.4, "min_score": 0.05, "max_num": 50}
    dets, inds = mmdet_ops.batched_nms(boxes, scores, idxs, config)
    apart = boxes + 5000 * idxs[:, None]
    lowered, expected = references.soft_nms(apart, scores, 0.4, 0.5, 0.05, "linear", 0)
    assert inds.tolist() == expected[:50]
    torch.testing.assert_close(dets, torch.cat((boxes[inds], lowered[:50, None]), 1))
