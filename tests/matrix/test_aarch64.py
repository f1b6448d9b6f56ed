"""These tests run the runtime as a Jetson would: cross-built for aarch64, under qemu-user."""

import re

import pytest
from harness import cli_json, fake_driver, run

from tools.cross import AARCH64

pytestmark = pytest.mark.skipif(bool(AARCH64.problem()), reason=AARCH64.problem())


@pytest.fixture(scope="module")
def product():
    return AARCH64.build_product("-DTORCH_ARCH_GUARD_CLI=OFF")


@pytest.fixture(scope="module")
def program(cross_project):
    return cross_project(AARCH64) / "program"


@pytest.fixture
def qemu(product):
    def emulate(*command, machine):
        env = {**machine, "LD_LIBRARY_PATH": str(product / "fake_driver")}
        return run(AARCH64.emulator, "-L", "/usr/aarch64-linux-gnu", *command, env=env)

    return emulate


def test_unit_tests(product, qemu):
    done = qemu(product / "tests/unit_tests", "--gtest_brief=1", machine=fake_driver())
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"PASSED +] (\d+) tests", done.stdout)[1]) > 40


def test_a_program_runs_on_an_orin(program, qemu):
    done = qemu(program, "launch", machine=fake_driver("Orin:8.7"))
    assert (done.returncode, done.stdout) == (0, "")
    (file,) = cli_json("inspect", program)["files"]
    assert file["manifest"]["sass"] == list(file["sass"]) == ["sm_86"]


def test_a_launch_is_refused_on_a_xavier_without_nvml(program, qemu):
    xavier = fake_driver("Xavier:7.2", cuda="11.4", FAKE_NVML_ERROR=9)
    assert qemu(program, machine=xavier).stdout == ""  # only CUDA knows this GPU
    done = qemu(program, "launch", machine=xavier)
    assert done.returncode == 1
    assert done.stdout == (
        "program has no GPU code for this machine.\n"
        "  GPU 0    Xavier, compute capability 7.2 (driver for CUDA 11.4)\n"
        "  program  built for 8.6+PTX with nvcc 13.2: cannot run\n"
        "Fix: rebuild program from a clean build directory with CUDA 11.8 or older and\n"
        '  TORCH_CUDA_ARCH_LIST="7.2"'
    )
