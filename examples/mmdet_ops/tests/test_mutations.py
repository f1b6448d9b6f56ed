"""Breaks a copy of a kernel on purpose, and expects an ordinary test of this suite to notice."""

import shutil
from contextlib import closing, contextmanager

import pytest
import torch

import test_focal_loss
import test_nms
import test_roi_align
from shim import build
from shim.device import KernelError, Server, ShimDevice


def nms():
    test_nms.test_equals_torchvision("cpu", 700, torch.float32)


def roi_align():
    compare = test_roi_align.assert_like_torchvision
    test_roi_align.test_random_regions("cpu", compare, torch.float64, True, 3)


def focal_loss():
    test_focal_loss.test_equals_torchvision("cpu", torch.float32, "none", 2, 0.25)


@pytest.fixture
def rebuilt(shim_objects, tmp_path):
    """Gives a ShimDevice for which the kernel of `test` is compiled from a copy of the sources."""
    csrc = shutil.copytree(build.CSRC, tmp_path / "csrc")

    @contextmanager
    def rebuild(test, **options):
        kernel = csrc / "cuda" / f"{test.__name__}.cu"
        fresh = build.compile_file(kernel, tmp_path, csrc, optimize="-O0", **options)
        server = Server(build.link({**shim_objects, kernel.name: fresh}, tmp_path))
        with closing(server), ShimDevice(server):
            yield

    return rebuild


WRONG = AssertionError, None
OUTSIDE = KernelError, "AddressSanitizer: heap-buffer-overflow"
OUTSIDE_SHARED = KernelError, "out of bounds|global-buffer-overflow"
RACE = (AssertionError, KernelError), None  # wrong indices may also be followed out of bounds
DIVERGED = KernelError, "only some threads reached"
MUTATIONS = {
    "mask index": (
        nms,
        "nms.cu",
        "[row * chunk.tiles + column_tile]",
        "[row * chunk.tiles]",
        WRONG,
    ),
    "shared index": (nms, "nms.cu", "columns[lane] =", "columns[lane + 1] =", OUTSIDE_SHARED),
    "no barrier": (nms, "nms.cu", "__syncthreads();  // the next", "// the next", RACE),
    "early exit": (nms, "nms.cu", "(live_rows == 0)", "(!(live_rows & bit(lane)))", DIVERGED),
    "bin index": (roi_align, "roi_align.cu", "bin / shape.bins_x", "bin / shape.bins_y", WRONG),
    "no retry": (roi_align, "portable.cuh", "if (found == expected) return;", "return;", WRONG),
    "last index": (focal_loss, "focal_loss.cu", "i >= loss.rows", "i > loss.rows", OUTSIDE),
}


@pytest.mark.parametrize("name", MUTATIONS)
def test_a_broken_kernel_fails(rebuilt, tmp_path, name):
    test, file, right, wrong, (error, report) = MUTATIONS[name]
    source = tmp_path / "csrc/cuda" / file
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    with rebuilt(test), pytest.raises(error, match=report):
        test()


def test_the_unbroken_copy_passes_with_a_newer_gpus_atomics(rebuilt):
    with rebuilt(roi_align, arch=860):
        roi_align()
