"""Implements slow reference versions of the ops in plain PyTorch, from their definitions."""

import math

import torch
import torch.nn.functional as F


def ious(box, boxes, offset):
    def area(corners):
        return (corners[..., 2:] - corners[..., :2] + offset).clamp(min=0).prod(-1)

    shared = area(torch.cat((boxes[:, :2].maximum(box[:2]), boxes[:, 2:].minimum(box[2:])), 1))
    return shared / (area(box) + area(boxes) - shared)


def nms(boxes, scores, iou_threshold, offset=0, score_threshold=0, max_num=-1):
    waiting = scores.sort(descending=True, stable=True).indices
    if score_threshold > 0:
        waiting = waiting[scores[waiting] > score_threshold]
    kept = []
    while len(waiting) and len(kept) != max_num:
        best, waiting = waiting[0], waiting[1:]
        kept.append(int(best))
        waiting = waiting[~(ious(boxes[best], boxes[waiting], offset).double() > iou_threshold)]
    return kept


def soft_nms(boxes, scores, iou_threshold, sigma, min_score, method, offset):
    scores, waiting, kept = scores.clone(), torch.arange(len(boxes)), []
    while len(waiting):
        best = waiting[scores[waiting].argmax()]
        kept.append(int(best))
        waiting = waiting[waiting != best]
        iou = ious(boxes[best], boxes[waiting], offset)
        scores[waiting] *= {
            "naive": (iou < iou_threshold).to(iou.dtype),
            "linear": 1 - iou * (iou >= iou_threshold),
            "gaussian": (-(iou**2) / sigma).exp(),
        }[method]
        waiting = waiting[scores[waiting] >= min_score]
    return scores[kept], kept


def roi_align(input, rois, output_size, spatial_scale, sampling_ratio, aligned, reduce):
    def blend(start, end, bins, cells):
        """Returns each sample's weight on each cell, with shape [bins * samples, cells]."""
        start, end = (side * spatial_scale - 0.5 * aligned for side in (start, end))
        length = end - start if aligned else max(end - start, 1)
        count = bins * (sampling_ratio or math.ceil(length / bins))
        at = start + (torch.arange(count, dtype=input.dtype)[:, None] + 0.5) * length / count
        weights = (1 - (at.clamp(0, cells - 1) - torch.arange(cells)).abs()).clamp(min=0)
        return weights * ((at >= -1) & (at <= cells))

    def pool(image, x1, y1, x2, y2):
        rows = blend(y1, y2, output_size[0], input.shape[2])
        columns = blend(x1, x2, output_size[1], input.shape[3])
        return reduce(rows @ input[int(image)] @ columns.T, output_size)

    return torch.stack([pool(*roi) for roi in rois.tolist()])


def roi_align_max(*arguments):
    return roi_align(*arguments, F.adaptive_max_pool2d)
