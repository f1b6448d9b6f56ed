"""These tests compare `inspect` with cuobjdump, and `check` with users' reports, on real wheels."""

import collections
import sys
import zipfile

import pytest
from harness import SITE, WHEEL_TOOLKIT, cli, cli_json, cuobjdump_counts, run

from tools import toolchains


def counts(file):
    """Counts a file's images by arch as cuobjdump does, which omits the suffix f from SASS."""
    result = collections.Counter(file["ptx"])
    for name, count in file["sass"].items():
        result[name.rstrip("f")] += count
    return result


def toolkit_of_its_time(file):
    """Returns a toolkit that reads the file. cuobjdump 13 rejects Kepler and some 12.0 cubins."""
    archs = [int(name[3:].rstrip("af")) for name in file["sass"]]
    if min(archs, default=50) < 50:
        return toolchains.nvcc_11_8()
    return toolchains.nvcc_12_4() if max(archs, default=100) < 100 else WHEEL_TOOLKIT


@pytest.mark.parametrize(
    "pattern",
    [
        "torch/**/*.so",
        "torchvision/*.so",
        "nvidia/cu13/lib/libcublas*",
        "nvidia/cudnn/lib/*",
        "nvidia/nccl/lib/*",
    ],
)
def test_installed_libraries(pattern):
    files = cli_json("inspect", *SITE.glob(pattern))["files"]
    assert sum(file["images"] for file in files) > 0
    for file in files:
        assert counts(file) == cuobjdump_counts(file["path"]), file["path"]


@pytest.mark.parametrize(
    "wheel",
    [
        ("bitsandbytes==0.45.5",),
        ("torchaudio==2.6.0",),
        ("cumm-cu118==0.7.11",),
        ("xformers==0.0.22",),
        ("cupy-cuda12x", "3.11", "win_amd64"),
        ("nvidia-curand==10.4.0.35", "3.11", "manylinux_2_27_aarch64"),
    ],
    ids=lambda wheel: wheel[0],
)
def test_wheels(wheel, tmp_path):
    path = toolchains.wheel(*wheel)
    found = cli_json("inspect", path)
    assert found["errors"] == []
    assert sum(file["images"] for file in found["files"]) > 0
    for file in found["files"]:
        member = zipfile.ZipFile(path).extract(file["path"][len(f"{path}/") :], tmp_path)
        if member.endswith((".pyd", ".dll")):  # cuobjdump reads these only on Windows.
            run("objcopy", "-O", "binary", "-j", ".nv_fatb", member, f"{member}.fatbin", check=True)
            member += ".fatbin"
        toolkit = toolkit_of_its_time(file)
        assert counts(file) == cuobjdump_counts(member, toolkit), member


@pytest.mark.parametrize(
    ("requirement", "ends"),
    [
        (
            "torch==2.16.0",
            [f"; for other GPUs: {count} fatbins of libtorch_cuda" for count in (66, 66, 33, 66)],
        ),
        (
            "vllm==0.36.0",
            ["_vllm_fa2_C, _vllm_fa3_C", "libtorch, _vllm_fa3_C", "libtorch", "fa3_C"],
        ),
        ("xformers==0.0.32.post2", ["GPUs: flash_attn_3/_C", "(8.0)", "(9.0)", "flash_attn_3/_C"]),
        ("bitsandbytes==0.51.0", ["(7.5)", "(8.0)", "(9.0)", "libbitsandbytes_cuda126"]),
    ],
)
def test_stock_wheels_get_one_line_for_each_gpu(requirement, ends):
    done = cli("check", toolchains.wheel(requirement), "--gpu", "T4,A100,H100,RTX 5090")
    assert done.returncode == 0
    for line, end in zip(done.stdout.splitlines()[: len(ends)], ends, strict=True):
        assert line.startswith(requirement.partition("==")[0] + " runs on ")
        assert line.endswith(end)
    assert cli("check", toolchains.wheel(requirement), "--gpu", "3.5").returncode == 1


def test_a_conda_package_as_it_is_downloaded(tmp_path):
    env = {"MAMBA_ROOT_PREFIX": str(tmp_path), "CONDA_OVERRIDE_CUDA": "12"}
    for spec in ("torchvision=0.20.1=cuda118*", "torchvision=0.12.0=cuda112*"):
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "--no-deps", "-n", "x", spec]
        run(*create, env=env, check=True)
    for kind in ("conda", "tar.bz2"):
        (package,) = tmp_path.glob(f"pkgs/**/torchvision*.{kind}")
        packed = cli_json("inspect", package)["files"]
        unpacked = cli_json("inspect", str(package)[: -len(kind) - 1])["files"]
        assert any(file["images"] for file in packed)
        assert sorted(map(counts, packed), key=str) == sorted(map(counts, unpacked), key=str)
        assert cli("check", package, "--gpu", "T4").stdout.startswith("torchvision runs on T4")


@pytest.mark.parametrize(
    ("version", "library", "status", "code"),
    [
        ("1.2.0", "libtorch.so", "partial", 0),
        ("1.3.1", "libtorch.so", "incompatible", 1),
        ("1.10.1", "libtorch_cuda.so", "incompatible", 1),
    ],
)
def test_old_torch_on_a_gt_730(version, library, status, code):
    done = cli("check", toolchains.wheel(f"torch=={version}", "3.7"), "--gpu", "3.5")
    (line,) = [line for line in done.stdout.splitlines() if line.startswith(library)]
    assert (line.split()[2], done.returncode) == (status, code)


def test_all_of_site_packages_is_readable():
    found = cli_json("check", SITE, "--gpu", "9.0", "--python", sys.executable)
    assert found["errors"] == []
    assert len(found["results"]) > 20
