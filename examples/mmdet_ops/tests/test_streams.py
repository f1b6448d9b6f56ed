"""Tests the ops' use of CUDA streams and devices, which needs a real GPU."""

import mmdet_ops
import pytest
import torch

from inputs import clustered, regions


def run_all(boxes, scores, features, rois, target):
    pooled = mmdet_ops.roi_align(features, rois, 2)
    loss = mmdet_ops.sigmoid_focal_loss(pooled.flatten(1), target)
    return [each.cpu() for each in (*mmdet_ops.nms(boxes, scores, 0.5), pooled, loss)]


def make_inputs():
    return *clustered(500), torch.randn(2, 3, 9, 9), regions(20, 2, 9, 9), torch.randint(13, (20,))


ALONE = {
    "nms": lambda boxes, scores, *_: mmdet_ops.nms(boxes, scores, 0.5)[0],
    "roi_align": lambda _, __, features, rois, ___: mmdet_ops.roi_align(features, rois, 2),
    "focal loss": lambda boxes, *rest: mmdet_ops.sigmoid_focal_loss(boxes[:20] / 99, rest[3] % 5),
}


# Each op is tested alone, because one op's wait for its stream would hide a fault in the next.
@pytest.mark.parametrize("name", ALONE)
def test_an_op_waits_for_the_current_stream(gpu, name):
    op, inputs = ALONE[name], make_inputs()
    sources = [each.to(gpu) for each in inputs]
    late = [torch.zeros_like(each) for each in sources]
    # This call loads the kernel beforehand, because loading a kernel waits for every stream.
    op(*sources)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        # The copies queue behind this sleep, so a kernel on another stream would read the zeros.
        torch.cuda._sleep(100_000_000)
        actual = op(*(to.copy_(source) for to, source in zip(late, sources))).cpu()
    torch.testing.assert_close(actual, op(*inputs), rtol=1e-4, atol=1e-4)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_ops_run_on_their_tensors_device():
    inputs = make_inputs()
    with torch.cuda.device(0):
        actual = run_all(*(each.to("cuda:1") for each in inputs))
        assert torch.cuda.current_device() == 0
    torch.testing.assert_close(actual, run_all(*inputs), rtol=1e-4, atol=1e-4)
