"""These tests cover arch flags that a CMake project sets, and how a user overrides them."""

import re
import sys

import pytest
from harness import PREFIX, PROJECTS, Project, cli_json, cuobjdump, fake_driver, run

pytestmark = pytest.mark.compiler

AMPERE = fake_driver("8.6")
MODULES = ("joined", "apart", "shell", "inherited", "in_library")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project("own_flags", tmp_path_factory.mktemp("own"), "-DSOURCE_FLAGS=-arch=sm_90a")


def test_the_projects_flags_give_its_archs(project):
    output = project.configure(env=AMPERE).stdout
    assert output.count("archs   8.0 (the project's nvcc flags)") == len(MODULES)
    project.build()
    for module in MODULES:
        assert cuobjdump(project.file(module)) == {"sm_80"}
    assert project.import_("apart", fake_driver("7.5"))[0] == "error"


def test_the_user_overrides_the_flags_and_unguarded_targets_keep_them(project):
    done = project.configure(env={**AMPERE, "TORCH_CUDA_ARCH_LIST": "8.6"})
    assert done.stderr.count("LIST overrides the project's nvcc flags: sm_80") == len(MODULES)
    project.build()
    for module in MODULES:
        assert cuobjdump(project.file(module)) == {"sm_86"}
    assert cuobjdump(project.file("libbystander")) == {"sm_80"}
    for module in ("joined", "shell", "kernels"):
        commands = run("ninja", "-t", "commands", module, cwd=project.directory).stdout
        assert re.search(r"-DKEPT .*kernel\.cu", commands)


def test_a_source_keeps_its_own_arch_flags(project):
    output = project.configure(env=AMPERE).stdout
    assert re.search(r"source  hopper.cu: .*9\.0a.* \(its own nvcc flags\)", output)
    project.build()
    (file,) = cli_json("inspect", project.file("by_source"))["files"]
    assert {*file["sass"], *file["ptx"]} == {
        "sm_86",
        "compute_86",
        "sm_90a",
        "compute_90a",
        "compute_90",
    }
    assert file["manifest_problems"] == []
    assert (file["manifest"]["sass"], file["manifest"]["rule"]) == (["sm_86"], "detected")
    assert [(one["name"], one["sass"]) for one in file["manifest"]["groups"]] == [
        ("hopper.cu", ["sm_90a"])
    ]
    assert project.import_("by_source", AMPERE)[0] == "silent"
    assert project.import_("by_source", fake_driver("7.5"))[0] == "error"


def test_a_retired_arch_stops_the_configure(project, tmp_path):
    text = project.refusal("-DSOURCE_FLAGS=-gencode arch=compute_35,code=sm_35", env=AMPERE)
    assert "cannot build for 3.5 (from the nvcc flags of hopper.cu)" in text
    text = Project("plain", tmp_path).refusal("-DOWN_FLAGS=-arch=sm_35", env=AMPERE)
    assert "cannot build for 3.5 (from the project's nvcc flags)" in text


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return Project("plain", tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize(
    ("flags", "more"),
    [
        ("$<$<BOOL:False>:-arch=sm_35>", set()),
        ("$<$<AND:$<BOOL:x-NOTFOUND>,$<NOT:0>>:-arch=sm_35>", set()),
        ("$<$<CONFIG:Debug>:-arch=sm_35>", set()),
        ("-arch=sm_$<IF:1,80,90>", {"sm_80", "compute_80"}),
        ("-arch=$<IF:1,compute_80,sm_90>", {"compute_80"}),
    ],
)
def test_flags_that_do_not_apply_or_cannot_be_read_leave_the_plan_alone(plain, flags, more):
    done = plain.configure(f"-DOWN_FLAGS={flags}", env=AMPERE)
    assert "archs   8.6+PTX (the detected GPUs)" in done.stdout
    plain.build()
    manifest = plain.evaluate("plain", "m.__arch_manifest__")
    assert {*manifest["sass"], *manifest["ptx"]} == {"sm_86", "compute_86", *more}


def test_each_arch_flag_counts(plain):
    done = plain.configure("-DOWN_FLAGS=-arch=sm_75;$<$<BOOL:yes>:-arch=sm_80>")
    assert "archs   7.5+PTX 8.0+PTX (the project's nvcc flags)" in done.stdout


@pytest.mark.parametrize("arch", ["sm_86", "sm_90a", "compute_90a", "sm_100f"])
def test_arch_means_what_it_means_to_nvcc(plain, tmp_path, arch):
    def images(path):
        (file,) = cli_json("inspect", path)["files"]
        return file["sass"].keys(), file["ptx"].keys()

    run("nvcc", "-c", f"-arch={arch}", PROJECTS / "kernel.cu", "-o", tmp_path / "k.o", check=True)
    plain.configure(f"-DOWN_FLAGS=-arch={arch}")
    plain.build()
    assert images(plain.file("plain")) == images(tmp_path / "k.o")


PYPROJECT = """
[build-system]
requires = []
build-backend = "scikit_build_core.build"
[project]
name = "plain"
version = "1"
[tool.scikit-build]
cmake.source-dir = "{}"
cmake.define.OPTIONS = "ARCHS;8.0"
build.targets = ["build.ninja"]  # configuring is enough
"""
OVERRIDE = (
    "TorchArchGuard: plain: the environment's TORCH_CUDA_ARCH_LIST overrides the project's "
    "ARCHS: 8.0. It is built for 8.6.\nFix: unless you meant that, unset the variable"
)


@pytest.mark.installer
@pytest.mark.parametrize(
    ("installer", "archs", "is_reported"),
    [("pip", "8.6", True), ("uv", "8.6", True), ("pip", "sm_80", False)],
)
def test_an_override_is_reported_even_through_a_quiet_installer(
    tmp_path, installer, archs, is_reported
):
    (tmp_path / "pyproject.toml").write_text(PYPROJECT.format(PROJECTS / "plain"))
    start = [sys.executable, "-m", "pip"] if installer == "pip" else ["uv", "--no-cache", "pip"]
    options = ["--no-build-isolation", "--target", tmp_path / "site"]
    options += ["--python", sys.executable] * (installer == "uv")
    env = {**AMPERE, "CMAKE_PREFIX_PATH": str(PREFIX), "TORCH_CUDA_ARCH_LIST": archs}
    done = run(*start, "install", *options, tmp_path, env=env, check=True)
    assert (
        done.stderr.count(OVERRIDE) == is_reported and done.stderr.count("overrides") == is_reported
    )
