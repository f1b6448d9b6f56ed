"""These tests cover `devices`, `flags`, `inspect` and `check` on valid input."""

import json
import os
import pty
import random
import struct
import subprocess
import sys
import zipfile

import pytest
from harness import (
    CLI,
    SITE,
    cli,
    cli_json,
    cuobjdump,
    cuobjdump_counts,
    fake_driver,
    run,
    statuses,
    uuid,
)
from samples import compile_cuda, gencode, link, make_zip, retarget

ATEN = "namespace at::native { __global__ void vectorized_elementwise_kernel(int* x) { *x = 1; } }"


def test_devices_are_in_cudas_order():
    env = fake_driver("GT 730:3.5", "RTX 3090:8.6", driver="472.12", cuda="11.4")
    assert cli_json("devices", env=env) == {
        "driver": {"version": "472.12", "cuda": "11.4"},
        "devices": [
            {"index": 0, "name": "RTX 3090", "capability": "8.6", "id": uuid(1)},
            {"index": 1, "name": "GT 730", "capability": "3.5", "id": uuid(0)},
        ],
        "simulated": False,
    }
    assert cli("devices", env={**env, "CUDA_VISIBLE_DEVICES": "1"}).stdout == (
        "NVIDIA driver 472.12, CUDA 11.4\nGPU 0  GT 730, compute capability 3.5\n"
    )


def test_devices_without_nvml_or_without_a_driver():
    jetson = cli_json("devices", env=fake_driver("Orin:8.7", FAKE_NVML_ERROR=9))
    assert [device["capability"] for device in jetson["devices"]] == ["8.7"]
    broken = cli_json("devices", env=fake_driver("8.6", FAKE_NVML_ERROR=9, FAKE_CUDA_ERROR=34))
    assert (broken["driver"], broken["devices"]) == (None, [])
    assert "simulated" in cli("devices", env={"TORCH_ARCH_GUARD_GPUS": "3.5, RTX 3090"}).stdout


@pytest.mark.compiler
@pytest.mark.torch
def test_flags_are_what_nvcc_then_builds(tmp_path):
    assert cli_json("flags", env=fake_driver("8.6"))["flags"] == gencode("sm_86", "compute_86")
    flags = cli("flags", "--arch", "8.6(8.0) 9.0a 100 10.0f").stdout.split()
    built = compile_cuda(tmp_path / "k.o", "__global__ void k() {}", *flags)
    assert cuobjdump(built) == {"sm_86", "sm_90a", "sm_100", "compute_100"}
    assert cli_json("flags", "--arch", "torch", "--python", sys.executable)["sass"][0] == "sm_75"


@pytest.mark.parametrize(
    "name", ["plain.o", "relocatable.o", "mixed.so", "mixed.a", "lz4.fatbin", "zstd.fatbin"]
)
def test_counts_equal_cuobjdumps(samples, name):
    (file,) = cli_json("inspect", samples / name)["files"]
    assert {**file["sass"], **file["ptx"]} == cuobjdump_counts(samples / name) != {}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain.so", "incompatible native jit jit"),  # its sm_90 fatbin has no kernels
        ("plain.dll", "incompatible native jit jit"),
        ("mixed.so", "incompatible partial jit partial"),
        ("mixed.a", "incompatible partial jit partial"),
        ("empty.o", "no_device_code " * 4),
        ("ops.whl", "incompatible native jit jit"),
        ("lz4.fatbin", "incompatible native jit jit"),
        ("lto.fatbin", "incompatible jit jit jit"),
        ("sm_80.cubin", "incompatible native incompatible incompatible"),
        ("sm_90a.cubin", "incompatible incompatible native incompatible"),
        ("plain.ptx", "incompatible jit jit jit"),
    ],
)
def test_verdicts(samples, name, expected):
    assert statuses("--gpu", "7.5,8.6,9.0", "--gpu", "12.0", samples / name) == expected.split()


def test_a_fatbin_outside_the_usual_section(samples, tmp_path):
    source = tmp_path / "blob.s"
    source.write_text(f'.section .rodata\n.byte 1\n.incbin "{samples}/zstd.fatbin"\n')
    library = link(tmp_path / "blob.so", source, "-Wl,-z,noexecstack")
    assert statuses(library, "--gpu", "8.0", "--gpu", "7.5") == ["native", "incompatible"]
    (both,) = cli_json("inspect", link(tmp_path / "both.so", source, samples / "hopper.o"))["files"]
    assert (both["sass"], both["embedded"]["sass"]) == ({"sm_90a": 1}, {"sm_80": 1})


def test_libtorch_is_judged_by_atens_kernels(samples, tmp_path):
    aten = compile_cuda(tmp_path / "aten.o", ATEN, *gencode("sm_86"))
    others = [
        compile_cuda(tmp_path / f"{n}.o", f"__global__ void k{n}() {{}}", *gencode("sm_75"))
        for n in range(2)
    ]
    for name, expected in (("libtorch_cuda.so", "incompatible"), ("other.so", "partial")):
        library = link(tmp_path / name, *others, aten)
        assert statuses(library, "--gpu", "7.5", "--gpu", "8.6") == [expected, "partial"]


@pytest.mark.torch
def test_the_real_libtorch():
    arguments = ["--package", "torch.lib.libtorch_cuda", "--python", sys.executable]
    assert statuses(*arguments, "--gpu", "Tesla V100,rtx3090") == ["incompatible", "partial"]
    (file,) = cli_json("inspect", SITE / "torch/lib/libtorch_cuda.so")["files"]
    assert file["sass"]["sm_75"] == file["fatbins"] > 400
    assert file["oldest_driver_cuda"] == "13.0"


def test_the_fix_for_torch_itself_is_another_torch(healthy):
    answer = cli_json("check", "--package", "torch", "--python", healthy.python, "--gpu", "6.1,8.6")
    (torch,) = answer["packages"]
    assert [one["status"] for one in torch["results"]] == ["incompatible", "native"]
    assert torch["fix"].startswith("install a torch that has 6.1")


def test_the_driver_version_affects_the_verdict(samples, tmp_path):
    def reason(path, gpu, driver):
        (result,) = cli_json("check", path, "--gpu", gpu, "--driver", driver)["results"]
        return result["reason"]

    assert "too old for its CUDA version" in reason(samples / "plain.so", "8.0", "535.104.05")
    newer = retarget(samples / "plain.so", tmp_path / "newer.so", {}, isa=(9, 3))
    assert "PTX is newer than the driver" in reason(newer, "GB10", "580")
    assert "conflicts" in reason(samples / "sm_80.cubin", "Orin", "13.0")


def test_kernels(samples):
    (result,) = cli_json("check", samples / "mixed.so", "--gpu", "rtx5090", "--kernels")["results"]
    assert (result["kernels"], result["lacking"], result["fatbins"]) == (["wgmma(int*)"], 1, 2)
    for pattern, expected in [
        ("void ops::scale(float *, int)", "native"),
        ("_Z5wgmmaPi", "incompatible"),
        ("ops::s...(float*", "native"),
    ]:
        assert statuses(samples / "mixed.so", "--gpu", "8.0", "--kernel", pattern) == [expected]
    assert cli("check", samples / "mixed.so", "--gpu", "8.0", "--kernel", "absent").returncode == 2


def test_arch_lists_and_names_with_two_chips():
    results = cli_json("check", "--archs", "['sm_35', 'sm_50']", "--gpu", "GT 730")["results"]
    assert [(r["gpu"], r["status"]) for r in results] == [
        ("2.1", "incompatible"),
        ("3.5", "native"),
    ]
    assert statuses("--archs", "3.7;5.0;6.0;7.0", env=fake_driver("7.5")) == ["native"]


@pytest.mark.parametrize(
    ("name", "gpu", "plain", "strict"),
    [
        ("plain.so", "8.0", 0, 0),
        ("plain.so", "12.0", 0, 1),
        ("mixed.so", "8.0", 0, 1),
        ("lying.so", "8.0", 0, 1),
        ("ops.whl", "7.5", 1, 1),
    ],
)
def test_release_gate(samples, name, gpu, plain, strict):
    assert cli("check", samples / name, "--gpu", gpu).returncode == plain
    done = cli("check", samples / name, "--gpu", gpu, "--strict")
    assert done.returncode == strict
    assert ("the manifest disagrees" in done.stdout) == (name == "lying.so")


def test_wheels_read_as_their_members_do(samples, tmp_path):
    # The filler pushes the manifest and the fatbins out of the buffer that the zip reader keeps.
    filler = tmp_path / "filler.s"
    filler.write_text(".data\n.fill 40000000, 1, 7\n")
    big = link(tmp_path / "big.so", samples / "plain.o", samples / "manifest.cpp", filler)
    members = {"é/big.so": big, "mixed.a": samples / "mixed.a", "a.pyd": samples / "plain.dll"}
    wheel = make_zip(tmp_path / "w.whl", members, zip64=True)
    streamed = cli_json("inspect", make_zip(tmp_path / "artifact.zip", {"w.whl": wheel}))["files"]
    direct = cli_json("inspect", *members.values())["files"]
    assert [file.pop("path") for file in streamed] == [
        f"{tmp_path}/artifact.zip/w.whl/{name}" for name in members
    ]
    assert {file.pop("package") for file in streamed} == {"w"}
    assert streamed == [{k: file[k] for k in file.keys() - {"path", "package"}} for file in direct]


def test_a_member_is_unpacked_only_once(samples, tmp_path):
    # The section table is moved far from the sections. A second pass would show in the bytes read.
    library = (samples / "lying.so").read_bytes()
    (table_at,) = struct.unpack_from("<Q", library, 40)
    body = library[48:] + random.Random(1).randbytes(30 << 20)
    moved = library[:40] + struct.pack("<Q", 48 + len(body)) + body + library[table_at:]
    wheel = make_zip(tmp_path / "w.whl", {"a.so": moved}, zipfile.ZIP_STORED)
    script = '"$0" inspect "$1" --json >"$1.json"; grep rchar /proc/$$/io'
    counters = run("sh", "-c", script, CLI, wheel).stdout.split()
    (file,) = json.loads((tmp_path / "w.whl.json").read_text())["files"]
    assert (file["sass"], file["manifest"]["schema"]) == ({"sm_80": 1}, 1)
    if not counters:
        pytest.skip("this kernel does not count the bytes that a process reads")
    assert 30 << 20 < int(counters[1]) < 32 << 20


def test_text_and_markdown(samples):
    assert cli("inspect", "mixed.so", cwd=samples).stdout.splitlines()[:3] == [
        "          Kepler  Maxwell  Pascal  Volta  Turing  Ampere        Ada   Hopper  Blackwell",
        "file      3.5     5.2      6.1     7.0    7.5     8.0"
        "     8.6   8.9   9.0     10.0       12.0",
        "mixed.so  no      no       no      no     no      pa"
        "rt    part  part  jit     part       part",
    ]
    assert cli("check", "mixed.so", "--gpu", "A100", "--markdown", cwd=samples).stdout == (
        "- mixed.so runs on A100 (8.0); for other GPUs: 1 fatbin of mixed\n\n"
        "| file | GPU | status | reason |\n| --- | --- | --- | --- |\n"
        "| mixed.so | A100 (8.0) | partial | "
        "1 of 2 fatbins lack code: no SASS or PTX runs on 8.0 |\n"
    )


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    master, terminal = pty.openpty()
    command = [CLI, "check", "--archs", "8.6", "--gpu", "8.6"]
    subprocess.run(
        command, stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color}, check=True
    )
    assert (b"\033[32mnative" in os.read(master, 4096)) == coloured


def test_flags_rejects_arch_keep():
    done = cli("flags", "--arch", "keep")
    assert done.returncode == 2 and "run --arch keep" in done.stderr


def test_the_summary_of_an_arch_list_names_the_whole_list():
    done = cli("check", "--archs", "8.0 9.0+PTX", "--gpu", "12.0")
    assert done.stdout.splitlines()[0].endswith("at first use: 8.0 9.0+PTX")
