"""These tests compare the tables of facts about torch and NVRTC with the published binaries."""

import ctypes
import zipfile

import pytest
from harness import cli_json

from tools import stable_symbols, toolchains

GPUS = ("8.6", "8.9", "9.0", "10.0", "10.3", "12.0", "12.1")


def test_stable_symbols_have_the_dates_of_the_wheels():
    assert (stable_symbols.DATA / "stable_torch.inc").read_text() == stable_symbols.torch_table()


@pytest.mark.parametrize(
    ("torch", "cuda", "nvrtc"),
    [
        ("2.7.1+cu126", "12.6", "nvidia-cuda-nvrtc-cu12==12.6.77"),
        ("2.10.0+cu128", "12.8", "nvidia-cuda-nvrtc-cu12==12.8.93"),
        ("2.8.0+cu129", "12.9", "nvidia-cuda-nvrtc-cu12==12.9.86"),
        ("2.11.0+cu130", "13.0", "nvidia-cuda-nvrtc==13.0.88"),
    ],
)
def test_advice_agrees_with_the_real_nvrtc(tmp_path, torch, cuda, nvrtc):
    with zipfile.ZipFile(toolchains.wheel(nvrtc)) as archive:
        (member,) = (name for name in archive.namelist() if "/libnvrtc.so" in name)
        library = ctypes.CDLL(archive.extract(member, tmp_path))
    archs = (ctypes.c_int * 100)()
    assert library.nvrtcGetSupportedArchs(archs) == 0
    compared = 0
    for gpu in GPUS:
        for choice in cli_json("advise", "--gpu", gpu, "--torch", torch)["choices"]:
            assert choice["cuda"] == cuda
            assert (choice["nvrtc_rejects"] == []) == (int(gpu.replace(".", "")) in archs), gpu
            compared += 1
    assert compared >= 3
