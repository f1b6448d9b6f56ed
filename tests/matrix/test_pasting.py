"""These tests paste the commands that `advise` and `doctor` print into a shell, as a user would."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import CLI, fake_driver, run
from users import UV

from tools import toolchains

GT_730 = fake_driver("GeForce GT 730:3.5", driver="470.256.02", cuda="11.4")
GTX_1080_TI = fake_driver("GeForce GTX 1080 Ti:6.1", driver="580.95.05", cuda="13.0")
RTX_3090 = fake_driver("GeForce RTX 3090:8.6", driver="580.95.05", cuda="13.0")
RTX_5090 = fake_driver("GeForce RTX 5090:12.0")
OTHER_INDEXES = re.compile(r"download\.pytorch\.org|-c pytorch|download\.nvidia\.com")


class Shell:
    """A Shell runs commands for a new user who has uv and micromamba, and confirms every prompt."""

    def __init__(self, home, machine):
        self.home = home
        self.machine = machine
        (home / "bin").mkdir(parents=True)
        for program in (UV, CLI, shutil.which("micromamba"), Path(UV).with_name("ninja")):
            (home / "bin" / Path(program).name).symlink_to(program)
        self.variables = {
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "MAMBA_ROOT_PREFIX": str(home / "mamba"),
            "MAMBA_ALWAYS_YES": "true",
            "CONDA_EXE": "",
            "CONDA_CHANNELS": "conda-forge",
            "UV_CACHE_DIR": str(home / "uv"),
            "PIP_NO_CACHE_DIR": "1",
            "PIP_NO_COMPILE": "0",  # To pip, even 0 turns bytecode compilation off.
            "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
            "CUDA_HOME": "",
            "TORCH_ARCH_GUARD_TOOLKITS": "/nonexistent",
        }

    def __call__(self, *command, check=True, **more):
        env = {**self.machine, **self.variables, **more}
        return run(*command, env=env, check=check, cwd=self.home, timeout=3600)

    def paste(self, line):
        print("$", line)
        if OTHER_INDEXES.search(line):
            pytest.skip(f"not run, as its index is not PyPI or conda-forge: {line}")
        self("bash", "-c", line)

    def ask(self, *arguments):
        return json.loads(self(CLI, *arguments, "--json", check=False).stdout)


@pytest.mark.parametrize("machine", [GT_730, GTX_1080_TI, RTX_5090], ids=["730", "1080", "5090"])
def test_the_first_advice(tmp_path, machine):
    shell = Shell(tmp_path, machine)
    prefix = tmp_path / "env"
    shell(sys.executable, "-m", "venv", prefix)
    best = shell.ask("advise", "--python", prefix / "bin/python")["choices"][0]
    shell.paste(best["command"])
    if made := re.search(r"create -n (\S+)", best["command"]):
        prefix = tmp_path / "mamba/envs" / made[1]

    python = prefix / "bin/python"
    use = "import torch, torchvision as v; print(torch.__version__, torch.version.cuda); "
    use += "v.ops.nms(torch.ones(1, 4), torch.ones(1), 0.5).numpy()"
    version, cuda = shell(python, "-c", use).stdout.split()
    assert (version.partition("+")[0], cuda) == (best["torch"], best["cuda"])
    libraries = [*prefix.rglob("libcudnn*.so*")]
    report = shell.ask("check", "--package", "torch", "--python", python, *libraries)
    answers = {one["name"]: one["results"][0] for one in report["packages"]}
    print(*(one["summary"] for one in answers.values()), sep="\n")
    assert {name: one["runs"] for name, one in answers.items()} == {"torch": True, "cudnn": True}
    assert problems(shell, python) == []


def problems(shell, python):
    findings = shell.ask("doctor", "--python", python)["findings"]
    return [one for one in findings if one["severity"] != "ok"]


SETUP = """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name="my-ops", version="1.2", packages=["my_ops"], cmdclass={"build_ext": BuildExtension},
      ext_modules=[CUDAExtension("my_ops._C", ["ops.cu"])])
"""
KERNEL = """#include <Python.h>
__global__ void add(float* x) { *x += 1; }
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};
PyMODINIT_FUNC PyInit__C() { return PyModule_Create(&definition); }
"""


class Stack:
    """A Stack is an RTX 3090's environment, with one installer's torch 2.1.2 and torchvision."""

    def __init__(self, home, installer):
        self.shell = shell = Shell(home, RTX_3090)
        self.installer = installer
        self.prefix = home / "env"
        self.python = self.prefix / "bin/python"
        self.pip = [self.python, "-m", "pip"]
        if installer == "conda":
            specs = ["python=3.10", "pip", "pytorch=2.1.2=cuda118*", "torchvision=0.16.1=cuda118*"]
            create = ["micromamba", "create", "-p", self.prefix]
            shell(*create, *specs, "setuptools<70", "wheel", CONDA_OVERRIDE_CUDA="13.0")
            return
        if installer == "uv":
            shell("uv", "venv", "--python", sys.executable, self.prefix)
            self.pip = ["uv", "pip"]
            shell.variables["VIRTUAL_ENV"] = str(self.prefix)
        else:
            shell(sys.executable, "-m", "venv", self.prefix)
        pins = ["torch==2.1.2", "torchvision==0.16.2", "numpy<2", "setuptools<70", "wheel"]
        shell(*self.pip, "install", *pins)

    def torchs_files(self):
        (library,) = self.prefix.glob("lib/python3.1?/site-packages/torch/lib/libtorch_cuda.so")
        status = library.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def apply_fix(self, expected, touches_torch=False):
        """Runs the first command of `doctor`'s fix, checks that it worked, and returns it."""
        before = self.torchs_files()
        found = problems(self.shell, self.python)
        assert found[0]["id"] == expected, found
        line = next(one for one in found[0]["fix"].splitlines() if one.startswith("  "))
        self.shell.paste(line)
        assert problems(self.shell, self.python) == []
        assert (self.torchs_files() != before) == touches_torch
        use = (
            "import torch, torchvision as v; v.ops.nms(torch.ones(1, 4), torch.ones(1), 1.).numpy()"
        )
        self.shell(self.python, "-c", use)
        return line


@pytest.fixture(scope="module", params=["pip", "uv", "conda"])
def stack(request, scratch):
    stack = Stack(scratch / request.param, request.param)
    assert problems(stack.shell, stack.python) == []
    yield stack
    shutil.rmtree(stack.shell.home)


def test_numpy_2(stack):
    stack.shell(*stack.pip, "install", "numpy>=2")
    stack.apply_fix("numpy")


def test_a_torchvision_for_another_torch(stack):
    stack.shell(*stack.pip, "install", "--no-deps", "torchvision==0.19.1")
    stack.apply_fix(
        "extension-missing-symbol" if stack.installer != "conda" else "extension-other-cuda"
    )


def test_a_library_that_is_gone(stack):
    for path in stack.prefix.rglob("libcudnn.so*"):
        path.unlink()
    line = stack.apply_fix("torch-missing-library")
    assert {"pip": "-m pip", "uv": "uv pip", "conda": "micromamba"}[stack.installer] in line


@pytest.mark.skipif(not shutil.which("g++-11"), reason="needs g++-11: apt install g++-11")
def test_an_extension_for_another_gpu(stack):
    project = stack.shell.home / "my ops"
    (project / "my_ops").mkdir(parents=True)
    for name, text in {"setup.py": SETUP, "ops.cu": KERNEL, "my_ops/__init__.py": ""}.items():
        (project / name).write_text(text)
    toolkit = toolchains.nvcc_11_8() if stack.installer == "conda" else toolchains.nvcc_12_4()
    plain = dict(stack.shell.variables)
    stack.shell.variables.update(CUDA_HOME=str(toolkit), TORCH_ARCH_GUARD_TOOLKITS=str(toolkit))
    stack.shell.variables.update(CC="gcc-11", CXX="g++-11")
    stack.shell.variables["PATH"] = f"{toolkit}/bin{os.pathsep}{plain['PATH']}"
    try:
        install = [*stack.pip, "install", "--no-build-isolation", project]
        stack.shell(CLI, "run", "--arch", "7.5", "--", *install)
        assert "my%20ops" in stack.apply_fix("extension-no-code")
        stack.shell(stack.python, "-c", "import torch, my_ops._C")
    finally:
        stack.shell.variables = plain
    stack.shell(*stack.pip, "uninstall", *["-y"] * (stack.installer != "uv"), "my-ops")


def test_a_gpu_that_torch_has_no_code_for(stack):
    stack.shell.machine = RTX_5090
    stack.apply_fix(
        "torch-jit" if stack.installer == "conda" else "torch-no-code", touches_torch=True
    )
