"""Modules that earlier commits guarded, beside today's."""

import shutil
import sys

import pytest
from harness import CMAKE, PREFIX, PROJECTS, ROOT, Project, cli_json, fake_driver, run

COMMITS = {
    "first": "c5c685c",  # the first to write a manifest
    "released": "f7fdd7c",
}

PROJECT = """\
cmake_minimum_required(VERSION 3.24)
project(old LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
include("{projects}/common.cmake")
add_module({name} "{projects}/kernel.cu")
torch_arch_guard_target({name} ARCHS {arch})
"""

SHARE_A_PROCESS = """
import os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
for name in sys.argv[1:]:
    report = __import__(name).__arch_report__()
    print(report["name"], *sys.modules[name].__arch_manifest__["sass"], report["severity"])
"""


def install(commit, folder):
    folder.mkdir()
    archive = run("git", "archive", "-o", folder / "source.tar", commit, cwd=ROOT)
    if archive.returncode:
        pytest.skip(f"this clone lacks commit {commit}: git fetch --unshallow")
    run("tar", "-xf", "source.tar", cwd=folder, check=True)
    options = ("-GNinja", "-DTORCH_ARCH_GUARD_CLI=OFF", "-DCMAKE_BUILD_TYPE=None")
    run(CMAKE, "-B", "build", *options, cwd=folder, check=True)
    run(CMAKE, "--build", "build", cwd=folder, check=True)
    run(CMAKE, "--install", "build", "--prefix", folder / "prefix", cwd=folder, check=True)
    return folder / "prefix"


def test_they_share_a_process_and_their_manifests_are_read(tmp_path):
    prefixes = {name: install(commit, tmp_path / f"{name}.src") for name, commit in COMMITS.items()}
    archs = {"first": "8.0", "released": "8.6", "today": "8.9"}
    for name, prefix in {**prefixes, "today": PREFIX}.items():
        source = tmp_path / f"{name}.project"
        source.mkdir()
        text = PROJECT.format(projects=PROJECTS, name=name, arch=archs[name])
        (source / "CMakeLists.txt").write_text(text)
        project = Project(source, source / "build")
        project.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
        project.build()
        (read,) = cli_json("inspect", shutil.copy(project.file(name), tmp_path))["files"]
        assert read["manifest"] == project.evaluate(name, "m.__arch_manifest__")
        assert read["manifest_problems"] == []

    expected = ["first sm_80 ok", "released sm_86 ok", "today sm_89 ok"]
    for step in (1, -1):
        command = (sys.executable, "-c", SHARE_A_PROCESS, *list(archs)[::step])
        done = run(*command, env=fake_driver("8.9"), cwd=tmp_path, check=True)
        assert done.stdout.splitlines() == expected[::step]
    done = run(sys.executable, "-c", SHARE_A_PROCESS, *archs, env=fake_driver("8.6"), cwd=tmp_path)
    assert done.stdout.splitlines() == expected[:2]
    assert "ImportError: today has no GPU code" in done.stderr
