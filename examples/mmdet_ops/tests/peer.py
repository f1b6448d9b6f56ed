"""Provides torchvision's ops if it is installed, and otherwise plain PyTorch equivalents."""

from importlib.util import find_spec

import pytest
import torch
import torch.nn.functional as F

import references

needs_torchvision = pytest.mark.skipif(not find_spec("torchvision"), reason="needs torchvision")


class Definitions:
    @staticmethod
    def nms(boxes, scores, iou_threshold):
        return torch.tensor(references.nms(boxes, scores, iou_threshold), dtype=torch.int64)

    @staticmethod
    def batched_nms(boxes, scores, idxs, iou_threshold):
        groups = [(idxs == label).nonzero()[:, 0] for label in idxs.unique()]
        kept = [rows[Definitions.nms(boxes[rows], scores[rows], iou_threshold)] for rows in groups]
        kept = torch.cat([idxs[:0], *kept]).sort().values
        return kept[scores[kept].sort(descending=True, stable=True).indices]

    @staticmethod
    def roi_align(input, rois, output_size, spatial_scale=1, sampling_ratio=0, aligned=False):
        size = (output_size,) * 2 if isinstance(output_size, int) else output_size
        options = size, spatial_scale, max(sampling_ratio, 0), aligned
        return references.roi_align(input, rois, *options, F.adaptive_avg_pool2d)

    @staticmethod
    def sigmoid_focal_loss(input, one_hot, alpha, gamma):
        margin = input * (2 * one_hot - 1)
        share = alpha * one_hot + (1 - alpha) * (1 - one_hot)
        return -share * torch.sigmoid(-margin) ** gamma * F.logsigmoid(margin)


if find_spec("torchvision"):
    from torchvision import ops
else:
    ops = Definitions
