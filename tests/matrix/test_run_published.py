"""These tests install unmodified projects from PyPI under `run`, for a simulated RTX 5090."""

import re
import resource
import time
from typing import NamedTuple

import pytest
from harness import cuobjdump
from users import User, simulated, summary

from tools import toolchains


class Published(NamedTuple):
    version: str
    installer: str
    package: str
    load: str  # a statement that loads the project's kernels
    works: str = "True"  # a check on the CPU, for projects whose own tests need a GPU
    own_tests: tuple = ()
    needs: tuple = ()


PROJECTS = {
    "torchsort": Published(
        "0.1.9",
        "uv, not isolated",
        "torchsort",
        "import torchsort.isotonic_cuda",
        "torchsort.soft_rank(torch.tensor([[30., 10, 20]]), 'l2', .1).tolist() == [[3, 1, 2]]",
    ),
    "inplace-abn": Published(
        "1.1.0",
        "pip",
        "inplace_abn",
        "import inplace_abn",
        "torch.allclose(inplace_abn.InPlaceABN(3, activation='identity', affine=False)"
        "((x := torch.rand(4, 3, 5, 5)).clone()), torch.nn.BatchNorm2d(3)(x), atol=1e-4)",
    ),
    "nerfacc": Published(
        "0.5.3",
        "uv",
        "nerfacc",
        "import nerfacc.csrc",
        "nerfacc.inclusive_sum(torch.ones(1, 3)).tolist() == [[1, 2, 3]]",
        needs=("rich",),
    ),
    "torch-scatter": Published(
        "2.1.2",
        "pip",
        "torch_scatter",
        "import torch_scatter",
        "torch_scatter.scatter_max(torch.tensor([1., 5, 2]), torch.tensor([0, 0, 1]))[1].tolist()"
        " == [1, 2]",
    ),
    "causal-conv1d": Published(
        "1.7.0", "pip, not isolated", "causal_conv1d_cuda", "import causal_conv1d", needs=("wheel",)
    ),
    "pytorch-fast-transformers": Published(
        "0.4.0",
        "pip",
        "fast_transformers",
        "import fast_transformers.hashing.hash_cuda",
        own_tests=("tests", "-k", "cpu and not benchmark"),
    ),
    "torch-cluster": Published(
        "1.6.3",
        "uv",
        "torch_cluster",
        "import torch_cluster",
        "torch_cluster.grid_cluster(torch.tensor([[0.], [1], [7]]), torch.tensor([5.])).tolist()"
        " == [0, 0, 1]",
        needs=("scipy",),
    ),
    "gsplat": Published(
        "1.5.3",
        "pip, not isolated",
        "gsplat",
        "import gsplat.csrc",
        needs=("rich", "jaxtyping"),
    ),
}


def processor_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@pytest.mark.parametrize("name", PROJECTS)
def test_install(name, tmp_path):
    project = PROJECTS[name]
    user = User(tmp_path / "env")
    if project.needs:
        user.add(*project.needs)
    # uv would otherwise reuse the wheel that an earlier run of this test built.
    env = simulated("RTX 5090", UV_CACHE_DIR=str(tmp_path / "uv"))
    arguments = ("--no-binary", name, f"{name}=={project.version}")
    start, used = time.monotonic(), processor_time()
    done = user.run(*user.install_command(project.installer, *arguments), env=env, timeout=7200)
    print(f"{time.monotonic() - start:.0f} s, {processor_time() - used:.0f} s of CPU")
    print(summary(done))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "12.0+PTX, runs on RTX 5090" in summary(done)

    modules = [path for path in user.site.rglob("*.so") if project.package in str(path)]
    assert {frozenset(cuobjdump(path)) for path in modules} - {frozenset()} == {
        frozenset({"sm_120", "compute_120"})
    }
    done = user.script(f"import torch\n{project.load}\nassert {project.works}", env=env)
    assert (done.returncode, summary(done)) == (0, ""), done.stderr

    done = user.script(f"import torch\n{project.load}", env=simulated("T4"))
    assert done.returncode == 1
    assert summary(done).startswith(f"torch-arch-guard: {project.package} has no GPU code for this")
    assert re.search(rf"torch-arch-guard run -- .* \S+=={project.version}\n", done.stderr)

    if project.own_tests:
        toolchains.unpack_sdist(name, project.version, tmp_path / "sdist")
        (tmp_path / "sdist/tests").rename(user.directory / "tests")
        done = user.run(user.python, "-m", "pytest", "-q", *project.own_tests, env=env)
        print(done.stdout.splitlines()[-1])
        assert done.returncode == 0, done.stdout
