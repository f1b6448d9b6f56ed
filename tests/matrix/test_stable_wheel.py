"""This file installs one wheel from `init --stable-abi` for several Python and torch versions."""

import sys

import pytest
from harness import PREFIX, cli, fake_driver, run
from setup_projects import build_wheel
from users import UV, simulated

from tools import toolchains

USE = """
import sys, torch, my_ops
result = my_ops.saxpy(2.0, torch.tensor([1.0, 2.0]), torch.tensor([10.0, 20.0]))
print(*sys.version_info[:2], torch.__version__.partition("+")[0], result.tolist())
"""


@pytest.fixture(scope="module")
def wheel(scratch):
    cli("init", "my_ops", "--stable-abi", cwd=scratch, check=True)
    env = {**fake_driver(), "CMAKE_PREFIX_PATH": str(PREFIX), "TORCH_CUDA_ARCH_LIST": "8.6+PTX"}
    return build_wheel(scratch / "my_ops", env)[0]


@pytest.mark.parametrize("torch", ["2.10.0", "2.16.0"])
@pytest.mark.parametrize("python", ["3.11", "3.14"])
def test_it_computes_and_guards(wheel, scratch, tmp_path, python, torch):
    base = sys.executable
    if python != "{}.{}".format(*sys.version_info):
        base = toolchains.conda(f"python-{python}", f"python={python}.*=*_cp314") / "bin/python"
    cache = {"UV_CACHE_DIR": str(scratch / "uv")}
    run(UV, "venv", "--python", base, tmp_path / "env", env=cache, check=True)
    own = tmp_path / "env/bin/python"
    packages = (f"torch=={torch}", "numpy", wheel)
    run(UV, "pip", "install", "--python", own, *packages, env=cache, check=True)

    done = run(own, "-W", "error::RuntimeWarning", "-c", USE, env=simulated("RTX 3090"), check=True)
    assert done.stdout == f"{python.replace('.', ' ')} {torch} [12.0, 24.0]\n"
    refusal = run(own, "-c", USE, env=simulated("T4")).stderr
    assert "ImportError: my_ops._C has no GPU code for this simulated machine" in refusal
