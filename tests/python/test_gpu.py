"""What only a real GPU can confirm: that the verdict is what the hardware does."""

import os
import shutil

import pytest
from harness import Project, cli_json, run

REAL = {"LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
NO_KERNEL_IMAGE = 209


@pytest.fixture(scope="module")
def gpus():
    devices = cli_json("devices", env=REAL)["devices"]
    if not devices:
        pytest.skip("there is no NVIDIA GPU")
    return devices


def test_probe_agrees_with_nvidia_smi(gpus):
    if not shutil.which("nvidia-smi"):
        pytest.skip("nvidia-smi is not installed")
    query = ["nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    listed = run(*query, env=REAL, check=True).stdout.splitlines()
    assert sorted(listed) == sorted(f"{gpu['name']}, {gpu['capability']}" for gpu in gpus)


def test_the_verdict_is_what_a_launch_does(gpus, tmp_path):
    first = {**REAL, "CUDA_VISIBLE_DEVICES": gpus[0]["id"]}
    project = Project("plain", tmp_path)
    project.configure(env=first)
    project.build()
    assert project.import_("plain", first)[0] == "silent"
    assert project.evaluate("plain", "[m.check_device(0), m.launch()]", first) == [None, 0]

    other = "7.5" if gpus[0]["capability"] != "7.5" else "8.0"
    project.configure(f"-DTORCH_CUDA_ARCH_LIST={other}", env=first)
    project.build()
    assert project.import_("plain", first)[0] == "error"
    unguarded = {**first, "TORCH_ARCH_GUARD": "off"}
    assert project.evaluate("plain", "m.launch()", unguarded) == NO_KERNEL_IMAGE
