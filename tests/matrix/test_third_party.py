"""This file builds extensions from PyPI with the guard, without changing their sources."""

import pytest
from harness import Project, cuobjdump, fake_driver

from tools import toolchains

START = """\
cmake_minimum_required(VERSION 3.24)
project(third_party LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
"""
PROJECTS = {
    "torchsort==0.1.9": (
        "isotonic_cuda",
        "torch_arch_guard_add_extension(isotonic_cuda SOURCES torchsort/isotonic_cuda.cu)\n",
        "callable(m.isotonic_l2)",
    ),
    "torch_cluster==1.6.3": (
        "_grid_cuda",
        "torch_arch_guard_add_extension(_grid_cuda\n"
        "  SOURCES csrc/grid.cpp csrc/cpu/grid_cpu.cpp csrc/cuda/grid_cuda.cu)\n"
        "target_compile_definitions(_grid_cuda PRIVATE WITH_CUDA WITH_PYTHON)\n"
        "target_include_directories(_grid_cuda PRIVATE csrc)\n",
        "(t := __import__('torch')).ops.torch_cluster.grid("
        "t.tensor([[0.], [1], [7]]), t.tensor([5.]), None, None).tolist() == [0, 0, 1]",
    ),
}


@pytest.mark.parametrize("requirement", PROJECTS)
def test_extension(requirement, tmp_path):
    module, lines, works = PROJECTS[requirement]
    source = toolchains.sources(requirement)
    (source / "CMakeLists.txt").write_text(START + lines)
    project = Project(source, tmp_path)
    project.configure(env=fake_driver("8.6"))
    project.build()
    assert cuobjdump(project.file(module)) == {"sm_86", "compute_86"}
    assert project.evaluate(module, works, fake_driver("8.6")) is True
    assert project.import_(module, fake_driver("7.5"))[0] == "error"
