"""Provides non-maximum suppression (NMS) and its soft and batched variants."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Mapping, TypeVar, cast

import torch
from torch import Tensor

from ._arguments import choice, tensor
from ._library import ops

if TYPE_CHECKING:
    from numpy.typing import NDArray

Array = TypeVar("Array", Tensor, "NDArray[Any]")

_NMS = ops.nms.default
_SOFT_NMS = ops.soft_nms.default
_METHODS = {"naive": 0, "linear": 1, "gaussian": 2}
_CONFIG_KEYS = {
    "nms": ("iou_threshold", "offset", "score_threshold", "max_num"),
    "soft_nms": ("iou_threshold", "sigma", "min_score", "method", "offset", "max_num"),
}


def nms(
    boxes: Array,
    scores: Array | float | None = None,
    iou_threshold: float | None = None,
    offset: int = 0,
    score_threshold: float = 0,
    max_num: int = -1,
    *,
    iou_thr: float | None = None,
) -> tuple[Array, Array]:
    """Drops each box whose IoU with a better kept box is more than `iou_threshold`.

    `nms(dets, iou_thr)` is the mmdet 1.x form. There `dets` is [N, 5] with the score last, the
    offset is 1, and the kept rows come back in their input order.

    Args:
        boxes: [N, 4] as (x1, y1, x2, y2); a tensor or a numpy array.
        scores: [N].
        iou_threshold: 0 or more. `iou_thr` is its old name.
        offset: 0 or 1; a box is `x2 - x1 + offset` wide.
        score_threshold: if more than 0, only boxes that score above it take part.
        max_num: if more than 0, the most boxes to keep.

    Returns:
        `dets`, [K, 5] with the score last, and their indices, [K]; best first.
    """
    threshold = _either(iou_threshold, iou_thr)
    if _is_array(scores):
        if threshold is None:
            raise TypeError("iou_threshold is missing; call nms(boxes, scores, iou_threshold)")
        inputs = _as_tensor("boxes", boxes), _as_tensor("scores", scores)
        return _like(boxes, _hard(*inputs, None, threshold, offset, score_threshold, max_num))

    if (scores is None) == (threshold is None) or offset or score_threshold or max_num > 0:
        raise TypeError(
            f"scores must be a tensor or a numpy array, but is {type(scores).__name__}; call "
            "nms(boxes, scores, iou_threshold, ...), or nms(dets, iou_thr) with nothing more"
        )
    threshold = cast(float, threshold if scores is None else scores)
    return _like(boxes, _mmdet_1(_as_tensor("dets", boxes), threshold))


def soft_nms(
    boxes: Array,
    scores: Array,
    iou_threshold: float | None = None,
    sigma: float = 0.5,
    min_score: float = 1e-3,
    method: str = "linear",
    offset: int = 0,
    *,
    iou_thr: float | None = None,
) -> tuple[Array, Array]:
    """Lowers the scores of overlapping boxes instead of dropping them. Computes on the CPU.

    Args:
        boxes: [N, 4] as (x1, y1, x2, y2); a tensor or a numpy array.
        scores: [N].
        iou_threshold: the IoU from which "naive" and "linear" apply; 0.3 if not given. `iou_thr`
            is its old name.
        sigma: the width of "gaussian".
        min_score: a box is dropped once its score is below this.
        method: multiplies a score by 0 ("naive"), `1 - iou` ("linear") or `exp(-iou**2 / sigma)`
            ("gaussian").
        offset: 0 or 1; a box is `x2 - x1 + offset` wide.

    Returns:
        `dets`, [K, 5] with the lowered score last, and their indices, [K]; best first.
    """
    threshold = _either(iou_threshold, iou_thr)
    inputs = _as_tensor("boxes", boxes), _as_tensor("scores", scores)
    return _like(boxes, _soft(*inputs, None, threshold, sigma, min_score, method, offset))


def batched_nms(
    boxes: Tensor,
    scores: Tensor,
    idxs: Tensor,
    nms_cfg: Mapping[str, Any] | None,
    class_agnostic: bool = False,
) -> tuple[Tensor, Tensor]:
    """NMS in which only boxes with the same value in `idxs` compete.

    Args:
        boxes: [N, 4] as (x1, y1, x2, y2).
        scores: [N].
        idxs: [N] whole numbers, such as classes or pyramid levels.
        nms_cfg: `type` ("nms" by default, or "soft_nms"), that function's keyword arguments,
            `max_num` and `class_agnostic`. `split_thr` is accepted and has no effect. None only
            sorts the boxes.
        class_agnostic: lets all boxes compete.

    Returns:
        `dets`, [K, 5] with the score last, and their indices, [K]; best first.
    """
    boxes, scores = tensor("boxes", boxes), tensor("scores", scores)
    if nms_cfg is None:
        return _sorted(boxes, scores)
    if not isinstance(nms_cfg, Mapping):
        raise TypeError(
            f"nms_cfg must be a dict such as dict(iou_threshold=0.5), but is {nms_cfg!r}"
        )

    options = dict(nms_cfg)
    kind = options.pop("type", "nms")
    keys = choice("nms_cfg['type']", kind, _CONFIG_KEYS)
    labels = None if options.pop("class_agnostic", class_agnostic) else tensor("idxs", idxs)
    # Mmcv uses split_thr to limit its quadratic mask. This implementation has no such mask.
    options.pop("split_thr", None)
    threshold = _either(options.pop("iou_threshold", None), options.pop("iou_thr", None))
    for key in options:
        if key not in keys:
            raise ValueError(f"nms_cfg has the unknown key {key!r}; {kind} takes {list(keys)}")
    if kind == "soft_nms":
        return _soft(boxes, scores, labels, threshold, **options)
    if threshold is None:
        raise ValueError("nms_cfg lacks 'iou_threshold'; add it, for example iou_threshold=0.5")
    return _hard(boxes, scores, labels, threshold, **options)


def _hard(
    boxes: Tensor,
    scores: Tensor,
    idxs: Tensor | None,
    iou_threshold: float,
    offset: int = 0,
    score_threshold: float = 0,
    max_num: int = -1,
) -> tuple[Tensor, Tensor]:
    options = idxs, iou_threshold, offset, score_threshold, max_num
    if boxes.requires_grad or scores.requires_grad:
        # As in mmcv, gradients flow through the kept rows.
        _, inds = _NMS(boxes.detach(), scores.detach(), *options)
        return _rows(boxes, scores, inds), inds
    dets, inds = _NMS(boxes, scores, *options)
    return dets, inds


def _soft(
    boxes: Tensor,
    scores: Tensor,
    idxs: Tensor | None,
    iou_threshold: float | None,
    sigma: float = 0.5,
    min_score: float = 1e-3,
    method: str = "linear",
    offset: int = 0,
    max_num: int = -1,
) -> tuple[Tensor, Tensor]:
    threshold = 0.3 if iou_threshold is None else iou_threshold
    options = threshold, sigma, min_score, choice("method", method, _METHODS), offset, max_num
    dets, inds = _SOFT_NMS(boxes.detach(), scores.detach(), idxs, *options)
    return dets, inds


def _mmdet_1(dets: Tensor, iou_thr: float) -> tuple[Tensor, Tensor]:
    if dets.dim() != 2 or dets.shape[1] != 5:
        raise ValueError(
            f"dets must have shape [N, 5], as (x1, y1, x2, y2, score), but has shape "
            f"{list(dets.shape)}; with separate scores, call nms(boxes, scores, iou_threshold)"
        )
    _, inds = _hard(dets.detach()[:, :4], dets.detach()[:, 4], None, iou_thr, offset=1)
    inds = inds.sort().values
    return dets[inds], inds


def _sorted(boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    if boxes.dim() != 2 or scores.shape != boxes.shape[:1]:
        raise ValueError(
            "boxes and scores must have shapes [N, 4] and [N], but have "
            f"{list(boxes.shape)} and {list(scores.shape)}"
        )
    inds = scores.sort(descending=True, stable=True).indices
    return _rows(boxes, scores, inds), inds


def _rows(boxes: Tensor, scores: Tensor, inds: Tensor) -> Tensor:
    return torch.cat((boxes[inds], scores[inds].unsqueeze(1)), dim=1)


def _either(iou_threshold: float | None, iou_thr: float | None) -> float | None:
    if iou_threshold is not None and iou_thr is not None:
        raise TypeError("iou_thr is the old name of iou_threshold; give only one of them")
    return iou_thr if iou_threshold is None else iou_threshold


def _is_array(value: Any) -> bool:
    """Returns whether `value` is a tensor or a numpy array, other than a scalar.

    It does not import numpy.
    """
    return getattr(value, "ndim", 0) > 0


def _as_tensor(name: str, value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    # The array is copied because torch cannot share the memory of reversed or read-only arrays.
    return torch.from_numpy(value.copy()) if _is_array(value) else tensor(name, value)


def _like(boxes: Array, result: tuple[Tensor, Tensor]) -> tuple[Array, Array]:
    if isinstance(boxes, Tensor):
        return result
    return result[0].detach().numpy(), result[1].numpy()
