"""These tests build with the pruned headers of the real torch.

`./dev matrix` compares such a build with one that uses the full headers.
"""

import json
import sys

import pytest
from harness import Project, fake_driver, run
from pruning_project import BEHAVIOURS, check_behaviour
from setup_projects import PACKAGE

pytestmark = [pytest.mark.compiler, pytest.mark.torch]

AMPERE = fake_driver("8.6")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project("pruning", tmp_path_factory.mktemp("pruned"))
    project.configure(env=AMPERE)
    project.output = project.build(TORCH_ARCH_GUARD_CACHE=str(project.directory / "cache")).stdout
    return project


def test_every_source_gets_pruned_headers_and_the_build_says_so(built):
    assert "TorchArchGuard: pruned: compiled 8 sources with pruned headers\n" in built.output
    assert "no work to do" in built.build().stdout


def test_a_source_reads_only_the_operators_that_it_names(built):
    read = run(
        "ninja", "-t", "deps", "CMakeFiles/pruned.dir/factories.cpp.o", cwd=built.directory
    ).stdout
    assert "ATen/ops/linspace.h" in read
    assert "ATen/ops/conv2d.h" not in read
    assert "torch/nn/modules/linear.h" not in read


@pytest.mark.parametrize("name", BEHAVIOURS)
def test_the_behaviour_is_unchanged(built, name):
    check_behaviour(built, name, AMPERE)


def test_a_source_that_needs_a_class_that_it_never_names_gets_the_full_headers(tmp_path):
    script = """
import json, torch
from torch_arch_guard.jit import load_inline
source = "std::string last_step(at::Tensor t) { return t.grad_fn()->name(); }"
m = load_inline("unnamed", source, functions="last_step", verbose=True)
print(json.dumps(m.last_step(torch.ones(1, requires_grad=True) * 2)))
"""
    env = {**AMPERE, **PACKAGE, "TORCH_EXTENSIONS_DIR": str(tmp_path)}
    env["TORCH_ARCH_GUARD_CACHE"] = str(tmp_path / "cache")
    done = run(sys.executable, "-c", script, env=env, check=True)
    assert json.loads(done.stdout.splitlines()[-1]) == "MulBackward0"
    assert "1 source with the full headers, as the pruned ones failed (main.cpp)" in done.stdout
    assert "error:" not in done.stdout + done.stderr
