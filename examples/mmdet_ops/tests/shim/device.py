"""Sends calls of torch.ops.mmdet_ops to the kernels in the shim's server."""

import os
import struct
import subprocess
import tempfile

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class KernelError(Exception):
    """A sanitizer or the shim stopped a kernel. The text is its report."""


class Server:
    def __init__(self, program):
        self._program = program
        self._process = None

    def close(self):
        """Ends the process, and returns what it wrote to standard error."""
        if self._process is None:
            return ""
        self._process.communicate()
        self._process = None
        with self._log:
            self._log.seek(0)
            return self._log.read().decode(errors="replace")

    def call(self, name, dtype, numbers, arrays):
        """Runs a launcher in the server, and returns the contents of `arrays` after the call."""
        if self._process is None:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 - close() ends it
            self._process = subprocess.Popen(
                self._program,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},
            )
        arrays = [torch.empty(0) if array is None else array.detach() for array in arrays]
        arrays = [array.clone(memory_format=torch.contiguous_format) for array in arrays]
        views = [array.numpy().reshape(-1).view("uint8") for array in arrays]
        buffers = [name.encode(), str(dtype).encode(), struct.pack(f"{len(numbers)}d", *numbers)]
        buffers += [view.tobytes() for view in views]
        self._process.stdin.write(struct.pack("q", len(buffers)))
        self._process.stdin.writelines(struct.pack("q", len(each)) + each for each in buffers)
        self._process.stdin.flush()
        if any(self._process.stdout.readinto(view) != len(view) for view in views):
            raise KernelError(self.close())
        return arrays


def _math_type(tensor):
    return torch.promote_types(tensor.dtype, torch.float32)


def _unwritten(shape, dtype):
    """Returns fake uninitialised device memory, in which an element left unwritten stands out."""
    return torch.full(shape, float("nan") if dtype.is_floating_point else -12345, dtype=dtype)


class ShimDevice(TorchDispatchMode):
    """While this mode is active, ops on CPU tensors run the emulated GPU kernels.

    Each method repeats what its op in csrc/ops does around a launcher, without the argument checks.
    """

    def __init__(self, server):
        super().__init__()
        self._call = server.call
        self.nms_scratch_bytes = None

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        namespace, _, name = func._schema.name.partition("::")
        if namespace == "mmdet_ops" and name != "soft_nms":
            return getattr(self, name)(*args)
        return func(*args, **(kwargs or {}))

    def nms(self, boxes, scores, idxs, iou_threshold, offset, score_threshold, max_num):
        dtype = torch.promote_types(boxes.dtype, scores.dtype)
        capacity = min(max_num, len(boxes)) if max_num > 0 else len(boxes)
        rounded = torch.tensor(score_threshold, dtype=scores.dtype).item()
        *_, dets, inds, counts = self._call(
            "nms",
            dtype,
            [len(boxes), capacity, iou_threshold, offset, score_threshold > 0, rounded],
            [
                boxes.to(dtype),
                scores.to(dtype),
                None if idxs is None else idxs.long(),
                scores.sort(stable=True, descending=True).indices,
                _unwritten((capacity, 5), dtype),
                _unwritten((capacity,), torch.int64),
                _unwritten((2,), torch.int64),
            ],
        )
        kept, self.nms_scratch_bytes = counts.tolist()
        return dets[:kept], inds[:kept]

    def roi_align(self, input, rois, output_size, scale, sampling_ratio, pool_max, aligned):
        shape = (len(rois), input.shape[1], *output_size)
        *_, argmax, output = self._call(
            "roi_align",
            input.dtype,
            [*input.shape, len(rois), *output_size, scale, sampling_ratio, aligned],
            [
                input,
                rois.to(_math_type(input)),
                _unwritten(shape if pool_max else (0,), torch.int32),
                _unwritten(shape, input.dtype),
            ],
        )
        return output, argmax

    def roi_align_backward(self, grad, rois, argmax, input_size, scale, sampling_ratio, aligned):
        math = _math_type(grad)
        return self._call(
            "roi_align_backward",
            grad.dtype,
            [*input_size, len(rois), *grad.shape[2:], scale, sampling_ratio, aligned],
            [grad, rois.to(math), argmax, torch.zeros(input_size, dtype=math)],
        )[3].to(grad.dtype)

    def _focal(self, name, input, target, weight, numbers, *more):
        weight = None if weight is None else weight.to(_math_type(input))
        arrays = [input, target, weight, _unwritten(input.shape, input.dtype), *more]
        return self._call(name, input.dtype, [*input.shape, *numbers], arrays)[3]

    def sigmoid_focal_loss(self, input, target, weight, gamma, alpha, reduction):
        losses = self._focal("focal_loss", input, target, weight, [gamma, alpha])
        if reduction == 0:
            return losses
        rows = max(len(input), 1) if reduction == 1 else 1
        return (losses.sum(dtype=_math_type(input)) / rows).to(input.dtype)

    def sigmoid_focal_loss_backward(self, grad, input, target, weight, gamma, alpha, reduction):
        rows = max(len(input), 1) if reduction == 1 else 1
        numbers = [gamma, alpha, reduction == 0, 1 / rows]
        return self._focal("focal_loss_backward", input, target, weight, numbers, grad)
