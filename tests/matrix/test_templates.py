"""This file builds the projects of `init` with the oldest torch versions that they support."""

import pytest
from harness import PREFIX, cli, fake_driver, run

from tools import toolchains


def nvcc_for(torch):
    if torch != "2.10.0":
        return {}
    toolkit = toolchains.conda("nvcc-12.8", "cuda-nvcc=12.8", "cuda-cudart-dev=12.8")
    return {"TORCH_ARCH_GUARD_TOOLKITS": str(toolkit)}


@pytest.mark.parametrize("torch", ["2.10.0", "2.11.0"])
def test_both_build_and_pass_their_tests(tmp_path, torch):
    tools = ("numpy", "scikit-build-core", "pytest")
    python = toolchains.venv(f"templates-{torch}", f"torch=={torch}", *tools) / "bin/python"
    env = {**fake_driver("8.6"), **nvcc_for(torch), "CMAKE_PREFIX_PATH": str(PREFIX)}
    for name, *options in (["plain_ops"], ["stable_ops", "--stable-abi"]):
        cli("init", name, *options, cwd=tmp_path, check=True)
        site = tmp_path / f"{name}_site"
        install = ("install", "--no-build-isolation", "--no-deps", "--target", site)
        run(python, "-m", "pip", *install, tmp_path / name, env=env, check=True)
        no_gpu = {**fake_driver(), "PYTHONPATH": str(site)}
        done = run(python, "-m", "pytest", "-q", cwd=tmp_path / name, env=no_gpu, check=True)
        assert "2 passed, 1 skipped" in done.stdout
