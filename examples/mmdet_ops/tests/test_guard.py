"""Tests the import guard, the launch check and the CPU fallback on a simulated GPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

PRETEND_GPU = Path(__file__).with_name("pretend_gpu.py")
UNSERVED = "3.0"  # a GPU older than any that this package can be built for

needs_redispatch = pytest.mark.skipif(
    not hasattr(torch._ops.OpOverload, "redispatch"), reason="pretend GPU tensors need torch 2.4"
)


def python(*arguments, **settings):
    ours = ("TORCH_ARCH_GUARD", "MMDET_OPS")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    env.update(settings, TORCH_ARCH_GUARD_GPUS=UNSERVED)
    command = [sys.executable, *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def with_fallback():
    return python(PRETEND_GPU, MMDET_OPS_CPU_FALLBACK="1")


def test_the_import_fails_by_default_on_request_or_for_a_mistyped_switch():
    # All attempts share one process, since importing torch is slow and a failed import leaves no
    # state.
    script = """
import json, os
def attempt(**settings):
    os.environ.update(settings)
    try:
        import mmdet_ops
    except (ImportError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
default = attempt()
mistyped = attempt(MMDET_OPS_CPU_FALLBACK="yes")
requested = attempt(MMDET_OPS_CPU_FALLBACK="1", TORCH_ARCH_GUARD="error")
print(json.dumps([default, mistyped, requested]))
"""
    default, mistyped, requested = python("-c", script)
    assert default.startswith("ImportError")
    assert f"compute capability {UNSERVED}" in default
    assert requested == default
    assert mistyped == "ValueError: MMDET_OPS_CPU_FALLBACK must be 1 (on) or 0 (off), but is 'yes'"


@needs_redispatch
def test_without_the_fallback_every_launch_gives_the_guards_message():
    report = python(PRETEND_GPU, TORCH_ARCH_GUARD="warn")
    assert report["policy"] == "warn"
    # Soft_nms has no GPU kernel, so it works on any GPU.
    assert report["results"].pop("soft_nms") == "equal"
    assert len(report["results"]) == 6
    for result in report["results"].values():
        assert result.startswith("RuntimeError")
        assert f"compute capability {UNSERVED}" in result


@needs_redispatch
def test_the_fallback_makes_the_import_warn_and_leaves_the_policy_alone(with_fallback):
    (warning,) = with_fallback["import_warnings"]
    assert warning.startswith("RuntimeWarning")
    assert f"compute capability {UNSERVED}" in warning
    assert with_fallback["policy"] is None


@needs_redispatch
def test_the_fallback_computes_on_the_cpu_with_one_warning(with_fallback):
    assert set(with_fallback["results"].values()) == {"equal"}
    (warning,) = with_fallback["op_warnings"]
    assert "mmdet_ops has no GPU code for cuda:0" in warning


@needs_redispatch
@pytest.mark.parametrize(
    ("op", "stray", "leader"),
    [("nms", "scores", "boxes"), ("roi_align", "rois", "input"), ("focal_loss", "target", "input")],
)
def test_tensors_on_different_devices_are_named(with_fallback, op, stray, leader):
    assert with_fallback["mixed_devices"][op] == (
        f"ValueError: {stray} is on cpu but {leader} is on cuda:0; "
        f"move it with {stray}.to({leader}.device)"
    )
