"""A script for test_guard.py. Imports mmdet_ops, calls each op with tensors that claim to be on a
GPU, and prints what happened as JSON.

Only copies and views work on those tensors, as on a GPU for which nothing has code. The ops' real
CUDA entry points run, up to where they would launch.
"""

import json
import os
import warnings

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from inputs import clustered, regions

aten = torch.ops.aten


class GpuTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, memory):
        layout = {"strides": memory.stride(), "storage_offset": memory.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, memory.shape, dtype=memory.dtype, device="cuda:0", **layout
        )
        tensor.memory = memory
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise AssertionError(f"{func} was called outside CopiesOnly")


class CopiesOnly(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        # Returning False avoids importing torch._dynamo, which takes seconds.
        return False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func.namespace == "mmdet_ops":
            with self:
                return func.redispatch(torch.DispatchKeySet(torch.DispatchKey.CUDA), *args)
        if func.overloadpacket is aten.to:
            with self:
                return func.decompose(*args, **kwargs)
        source = args[0] if args else None
        from_gpu = isinstance(source, GpuTensor)
        if func is aten._to_copy.default and from_gpu != (
            kwargs.get("device", source.device).type == "cuda"
        ):
            assert source.is_contiguous(), "packing a strided tensor takes a kernel"
            assert kwargs.get("dtype", source.dtype) == source.dtype, "converting takes a kernel"
            return source.memory.clone() if from_gpu else GpuTensor(source.clone())
        if from_gpu:
            assert func.is_view, f"{func} takes a kernel"
            return GpuTensor(func(source.memory, *args[1:], **kwargs))
        return func(*args, **kwargs)


def calls(mmdet_ops):
    dets = torch.cat([each.view(40, -1) for each in clustered(40)], 1)
    boxes, scores, idxs = dets[:, :4], dets[:, 4], torch.randint(2, (40,))
    features, rois = torch.randn(2, 5, 6, 3).permute(0, 3, 1, 2).half(), regions(4, 2, 5, 6)
    logits, target, weight = torch.randn(5, 3), torch.randint(4, (5,)), torch.rand(3)
    grad, argmax = torch.ones(()).expand(4, 3, 2, 2), torch.zeros(0, dtype=torch.int32)
    ops = torch.ops.mmdet_ops
    return {
        "nms": (mmdet_ops.nms, boxes, scores, 0.5),
        "batched_nms": (mmdet_ops.batched_nms, boxes, scores, idxs, {"iou_threshold": 0.5}),
        "soft_nms": (mmdet_ops.soft_nms, boxes, scores),
        "roi_align": (mmdet_ops.roi_align, features, rois, 2),
        "roi_align_backward": (
            ops.roi_align_backward,
            grad,
            rois,
            argmax,
            (2, 3, 5, 6),
            1,
            0,
            True,
        ),
        "focal_loss": (mmdet_ops.sigmoid_focal_loss, logits, target, 2, 0.25, weight),
        "focal_loss_backward": (
            ops.sigmoid_focal_loss_backward,
            torch.ones(()),
            logits,
            target,
            None,
            2,
            0.25,
            1,
        ),
    }


def outcome(op, arguments, stay=None):
    """Returns "equal" if `op` gives the CPU's results on the fake GPU, or else what went wrong.

    The argument at index `stay` is left on the CPU.
    """
    expected = op(*arguments)
    moved = [
        GpuTensor(a) if torch.is_tensor(a) and i != stay else a for i, a in enumerate(arguments)
    ]
    try:
        with CopiesOnly():
            actual = op(*moved)
    except (RuntimeError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
    pairs = [(actual, expected)] if torch.is_tensor(expected) else zip(actual, expected)
    return "equal" if all(torch.equal(a.memory, b) for a, b in pairs) else "different"


def main():
    torch.manual_seed(0)
    with warnings.catch_warnings(record=True) as at_import:
        warnings.simplefilter("always")
        import mmdet_ops
    with warnings.catch_warnings(record=True) as in_ops:
        warnings.simplefilter("always")
        cases = calls(mmdet_ops).items()
        results = {name: outcome(op, rest) for name, (op, *rest) in cases}
        mixed = {name: outcome(op, rest, stay=1) for name, (op, *rest) in cases}
    report = {
        "import_warnings": [f"{w.category.__name__}: {w.message}" for w in at_import],
        "op_warnings": [str(w.message) for w in in_ops],
        "policy": os.environ.get("TORCH_ARCH_GUARD"),
        "results": results,
        "mixed_devices": mixed,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
