"""The rules against NVIDIA's own tools, on every image and GPU that the toolkit knows."""

import ctypes
import re

import pytest
from harness import WHEEL_TOOLKIT, cli_json, run

BIN = WHEEL_TOOLKIT / "bin"
FATBIN_INPUT = 4


@pytest.fixture(scope="module")
def targets():
    return sorted(set(re.findall(r"'sm_(\d+[af]?)'", run(BIN / "nvcc", "--help").stdout)))


@pytest.fixture(scope="module")
def gpus(targets):
    return [target for target in targets if target.isdigit()]


@pytest.fixture(scope="module")
def ptx_files(targets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    for target in targets:
        header = f".version 9.2\n.target sm_{target}\n.address_size 64\n"
        (folder / f"{target}.ptx").write_text(header + ".visible .entry k() { ret; }\n")
    return {target: folder / f"{target}.ptx" for target in targets}


def modes(gpu, targets):
    """A GPU loads plain code and its own suffixed code; the tools ask for one at a time."""
    return [mode for mode in (gpu, gpu + "a") if mode in targets]


def ours(files, gpus, driver):
    options = [word for gpu in gpus for word in ("--gpu", gpu)]
    results = cli_json("check", *files.values(), *options, "--driver", driver)["results"]
    assert len(results) == len(files) * len(gpus) > 250
    target_of = {str(path): target for target, path in files.items()}
    return {
        (target_of[result["path"]], result["gpu"].replace(".", ""))
        for result in results
        if result["status"] in ("native", "jit")
    }


def test_ptx_against_ptxas(ptx_files, targets, gpus):
    theirs = {
        (target, gpu)
        for target, path in ptx_files.items()
        for gpu in gpus
        for mode in modes(gpu, targets)
        if run(BIN / "ptxas", f"-arch=sm_{mode}", path, "-o", f"{path}.cubin").returncode == 0
    }
    assert ours(ptx_files, gpus, "13.2") == theirs


def test_sass_against_nvjitlink(ptx_files, targets, gpus):
    library = ctypes.CDLL(str(WHEEL_TOOLKIT / "lib/libnvJitLink.so.13"))

    def finds_image(path, mode):
        handle = ctypes.c_void_p()
        options = (ctypes.c_char_p * 1)(f"-arch=sm_{mode}".encode())
        assert library.nvJitLinkCreate(ctypes.byref(handle), 1, options) == 0
        found = library.nvJitLinkAddFile(handle, FATBIN_INPUT, bytes(path)) == 0
        library.nvJitLinkDestroy(ctypes.byref(handle))
        return found

    fatbins = {target: path.with_suffix(".fatbin") for target, path in ptx_files.items()}
    for target, fatbin in fatbins.items():
        flag = f"-gencode=arch=compute_{target},code=sm_{target}"
        run(BIN / "nvcc", "-rdc=true", "-fatbin", flag, ptx_files[target], "-o", fatbin, check=True)
    theirs = {
        (target, gpu)
        for target, fatbin in fatbins.items()
        for gpu in gpus
        if any(finds_image(fatbin, mode) for mode in modes(gpu, targets))
    }
    major, minor = ctypes.c_uint(), ctypes.c_uint()
    library.nvJitLinkVersion(ctypes.byref(major), ctypes.byref(minor))
    assert ours(fatbins, gpus, f"{major.value}.{minor.value}") == theirs
