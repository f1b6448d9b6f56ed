"""This file holds the fixtures of the slow tests that `./dev matrix` runs.

Whatever a test downloads is deleted after it, unless `--keep` was given.
"""

import contextlib
import os
import shutil

import pytest
from harness import PROJECTS, ROOT, WHEEL_TOOLKIT, Project, run

from tools.toolchains import TOOLCHAINS


@contextlib.contextmanager
def _deleting_downloads(scratch):
    TOOLCHAINS.mkdir(parents=True, exist_ok=True)
    before = set(TOOLCHAINS.iterdir())
    yield scratch
    if not os.environ.get("TAG_KEEP"):
        for directory in {*TOOLCHAINS.iterdir(), scratch} - before:
            shutil.rmtree(directory)


@pytest.fixture(autouse=True)
def free_the_disk(tmp_path):
    with _deleting_downloads(tmp_path):
        yield


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """Yields a directory that one file's tests share, and then deletes it and their downloads."""
    with _deleting_downloads(tmp_path_factory.mktemp("shared")) as directory:
        yield directory


@pytest.fixture(scope="module")
def cross_project(scratch):
    """Returns a function that builds tests/matrix/cross_project for a target of tools.cross."""

    def build(target, *options, env=None):
        nvcc, fatbin = WHEEL_TOOLKIT / "bin/nvcc", scratch / "kernel.fatbin"
        run(nvcc, "-fatbin", "-arch=sm_86", PROJECTS / "kernel.cu", "-o", fatbin, check=True)
        project = Project(ROOT / "tests/matrix/cross_project", scratch / "build", *target.options())
        project.configure(f"-DNVCC={nvcc}", f"-DFATBIN={fatbin}", *options, env=env)
        done = project.build()
        assert "warning" not in done.stdout + done.stderr
        return project.directory

    return build
