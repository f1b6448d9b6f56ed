"""These tests cover names and paths that are special to CMake: false constants and brackets."""

import shutil
import sys

import pytest
from harness import PREFIX, PROJECTS, SITE, Project, cuobjdump_counts, fake_driver, run

pytestmark = pytest.mark.compiler

AMPERE = fake_driver("8.6")


def assert_builds(project, *options):
    project.configure(*options, env=AMPERE)
    project.build()
    assert cuobjdump_counts(project.directory / "n.so") == {"sm_86": 1, "sm_90": 1, "sm_90a": 1}
    assert project.import_("n", fake_driver("7.5"))[0] == "error"


def test_false_constants_and_letter_case(tmp_path):
    project = Project("odd_names", tmp_path)
    assert_builds(project)
    for word in ("0", "IGNORE", "NOTFOUND"):
        assert f"{word}: left out" in project.configure(f"-DLEFT_OUT={word}").stdout
    assert "'no' and 'No' share TORCH_ARCH_GUARD_HAS_NO," in project.refusal("-DLEFT_OUT=No")


@pytest.mark.parametrize(
    ("name", "odd"),
    [("a[b]", "source build prefix"), ("a[b", "source build"), ("a]b", "prefix")],
)
def test_brackets(tmp_path, name, odd):
    def place(part):
        return tmp_path / name / part if part in odd else tmp_path / part

    shutil.copytree(PROJECTS, place("source"))
    shutil.copytree(PREFIX, place("prefix"))
    generator = "Unix Makefiles" if name == "a[b]" else "Ninja"  # Make needs matched brackets.
    project = Project(place("source") / "odd_names", place("build"), generator=generator)
    package = place("prefix") / "lib/cmake/TorchArchGuard"
    assert_builds(project, f"-DTorchArchGuard_DIR={package}", "-DLEFT_OUT=n")


@pytest.mark.torch
def test_brackets_around_torch(tmp_path):
    def project(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "torch").symlink_to(SITE / "torch")
        hint = f"-DTorch_DIR={tmp_path / name}/torch"
        return Project("torch_extension", tmp_path / f"build{len(name)}", hint)

    matched = project("a[b]")
    assert "torch   2." in matched.configure(env=AMPERE).stdout
    commands = run("ninja", "-t", "commands", "nms_ext", cwd=matched.directory).stdout
    assert "a[b]/torch/include" in commands
    assert "paths with an unmatched bracket.\nFix: rename" in project("a[b").refusal(env=AMPERE)


def test_an_unmatched_bracket_on_pythons_path(tmp_path):
    env = {**AMPERE, "PYTHONPATH": str(tmp_path / "a[b")}
    done = Project("plain", tmp_path, python=sys.executable).configure(env=env)
    assert "8.6+PTX (the detected GPUs)" in done.stdout
