"""Checks that each op rejects bad arguments with a message that names the argument."""

import re

import pytest
import torch
from mmdet_ops import batched_nms, nms, roi_align, sigmoid_focal_loss, soft_nms

from inputs import INF, NAN

DETECTIONS = {"boxes": torch.zeros(3, 4), "scores": torch.zeros(3)}
GOOD = {
    nms: {**DETECTIONS, "iou_threshold": 0.5},
    soft_nms: DETECTIONS,
    batched_nms: {**DETECTIONS, "idxs": torch.zeros(3), "nms_cfg": {"iou_threshold": 0.5}},
    roi_align: {"input": torch.zeros(2, 3, 4, 4), "rois": torch.zeros(1, 5), "output_size": 2},
    sigmoid_focal_loss: {"input": torch.zeros(2, 3), "target": torch.tensor([0, 3])},
}


def second_roi(*row):
    return {"rois": torch.tensor([[0.0, 0, 0, 1, 1], row])}


BAD = [
    (nms, {"boxes": torch.zeros(3, 5)}, ValueError, "boxes must have shape [N, 4]"),
    (nms, {"boxes": torch.zeros(4)}, ValueError, "but has shape [4]"),
    (nms, {"boxes": torch.zeros(3, 4).long()}, TypeError, "convert it with boxes.float()"),
    (nms, {"boxes": [[0, 0, 1, 1]]}, TypeError, "boxes must be a tensor, but is list"),
    (nms, {"scores": torch.zeros(2)}, ValueError, "scores must have shape [3], one value for each"),
    (nms, {"scores": torch.zeros(3, 1)}, ValueError, "scores must have shape [3]"),
    (nms, {"scores": torch.zeros(3).bfloat16()}, TypeError, "scores must be float32, float64 or"),
    (nms, {"scores": [1, 2, 3]}, TypeError, "scores must be a tensor or a numpy array"),
    (nms, {"scores": None}, ValueError, "dets must have shape [N, 5]"),
    (nms, {"scores": None, "max_num": 3}, TypeError, "or nms(dets, iou_thr) with nothing more"),
    (nms, {"iou_threshold": None}, TypeError, "iou_threshold is missing"),
    (nms, {"iou_threshold": -0.1}, ValueError, "iou_threshold must be 0 or more, but is -0.1"),
    (nms, {"iou_threshold": NAN}, ValueError, "iou_threshold must be 0 or more"),
    (nms, {"iou_threshold": "high"}, RuntimeError, "'float' for argument 'iou_threshold'"),
    (nms, {"iou_thr": 0.5}, TypeError, "iou_thr is the old name of iou_threshold"),
    (nms, {"offset": 2}, ValueError, "offset must be 0 or 1, but is 2"),
    (nms, {"score_threshold": NAN}, ValueError, "score_threshold is NaN"),
    (soft_nms, {"scores": torch.zeros(4)}, ValueError, "scores must have shape [3]"),
    (soft_nms, {"method": "cubic"}, ValueError, "method must be one of ['naive', 'linear', "),
    (soft_nms, {"method": "gaussian", "sigma": 0}, ValueError, "sigma must be more than 0"),
    (soft_nms, {"min_score": NAN}, ValueError, "min_score is NaN"),
    (batched_nms, {"idxs": torch.zeros(2)}, ValueError, "idxs must have shape [3]"),
    (batched_nms, {"idxs": torch.tensor([0, 0.5, 1])}, ValueError, "idxs must hold whole class"),
    (batched_nms, {"nms_cfg": 0.5}, TypeError, "nms_cfg must be a dict such as"),
    (batched_nms, {"nms_cfg": {}}, ValueError, "nms_cfg lacks 'iou_threshold'"),
    (batched_nms, {"nms_cfg": {"type": "rotated"}}, ValueError, "nms_cfg['type'] must be one of"),
    (batched_nms, {"nms_cfg": {"iou": 0.5}}, ValueError, "nms_cfg has the unknown key 'iou'"),
    (batched_nms, {"nms_cfg": None, "scores": torch.zeros(2)}, ValueError, "boxes and scores must"),
    (roi_align, {"input": torch.zeros(3, 4, 4)}, ValueError, "input must have shape [N, C, H, W]"),
    (roi_align, {"input": torch.zeros(2, 3, 4, 4).byte()}, TypeError, "input must be float32"),
    (roi_align, {"rois": torch.zeros(1, 4)}, ValueError, "rois must have shape [K, 5]"),
    (roi_align, {"rois": torch.zeros(1, 5).int()}, TypeError, "rois must be float32"),
    (roi_align, {"rois": [torch.zeros(1, 4)]}, TypeError, "rois must be a tensor, but is list"),
    (roi_align, second_roi(2, 0, 0, 1, 1), IndexError, "rois[1] has batch index 2, but input has"),
    (roi_align, second_roi(-1, 0, 0, 1, 1), IndexError, "rois[1] has batch index -1"),
    (roi_align, second_roi(0.5, 0, 0, 1, 1), IndexError, "rois[1] has batch index 0.5"),
    (roi_align, second_roi(NAN, 0, 0, 1, 1), IndexError, "rois[1] has batch index nan"),
    (roi_align, second_roi(0, NAN, 0, 1, 1), ValueError, "rois[1] is [0, nan, 0, 1, 1], which is"),
    (roi_align, second_roi(0, 0, 0, 1, -INF), ValueError, "which is not finite"),
    (roi_align, second_roi(0, 0, 0, 1e12, 1), ValueError, "clip the boxes to the image"),
    (roi_align, {"output_size": 0}, ValueError, "output_size must be one positive integer or two"),
    (roi_align, {"output_size": (1, 2, 3)}, ValueError, "but is [1, 2, 3]"),
    (roi_align, {"output_size": 2**40}, ValueError, "makes 2^31 or more values for each region"),
    (roi_align, {"spatial_scale": 0}, ValueError, "spatial_scale must be finite and more than 0"),
    (roi_align, {"sampling_ratio": 2**32}, ValueError, "sampling_ratio must be at most 32768"),
    (roi_align, {"pool_mode": "sum"}, ValueError, "pool_mode must be one of ['avg', 'max']"),
    (sigmoid_focal_loss, {"input": torch.zeros(2)}, ValueError, "input must have shape [N, C]"),
    (sigmoid_focal_loss, {"target": torch.zeros(2)}, TypeError, "convert it with target.long()"),
    (sigmoid_focal_loss, {"target": torch.tensor([0])}, ValueError, "target must have shape [2]"),
    (sigmoid_focal_loss, {"target": torch.tensor([0, 4])}, IndexError, "target holds class 4, but"),
    (sigmoid_focal_loss, {"target": torch.tensor([-1, 0])}, IndexError, "target holds class -1"),
    (sigmoid_focal_loss, {"weight": torch.zeros(2)}, ValueError, "weight must have shape [3]"),
    (sigmoid_focal_loss, {"gamma": -1}, ValueError, "gamma must be finite and 0 or more"),
    (sigmoid_focal_loss, {"alpha": 2}, ValueError, "alpha must be between 0 and 1"),
    (sigmoid_focal_loss, {"reduction": "max"}, ValueError, "reduction must be one of"),
]


@pytest.mark.parametrize(("op", "changes", "error", "message"), BAD, ids=[row[3] for row in BAD])
def test_the_error_names_the_argument(real_device, op, changes, error, message):
    arguments = {
        name: value.to(real_device) if torch.is_tensor(value) else value
        for name, value in {**GOOD[op], **changes}.items()
    }
    with pytest.raises(error, match=re.escape(message)):
        op(**arguments)
