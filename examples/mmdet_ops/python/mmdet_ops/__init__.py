"""Provides detection ops with mmcv's interface, for GPUs from compute capability 3.5 up."""

from . import _fakes
from ._focal_loss import SigmoidFocalLoss, sigmoid_focal_loss
from ._nms import batched_nms, nms, soft_nms
from ._roi_align import RoIAlign, roi_align

__all__ = [
    "RoIAlign",
    "SigmoidFocalLoss",
    "batched_nms",
    "nms",
    "roi_align",
    "sigmoid_focal_loss",
    "soft_nms",
]

_fakes.register()
