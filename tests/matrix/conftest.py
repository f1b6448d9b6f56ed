"""Heavy tests, which `./dev matrix` runs. What a test downloads is deleted after it."""

import os
import shutil

import pytest

from tools.toolchains import TOOLCHAINS


@pytest.fixture(autouse=True)
def free_the_disk(tmp_path):
    TOOLCHAINS.mkdir(parents=True, exist_ok=True)
    before = set(TOOLCHAINS.iterdir())
    yield
    if not os.environ.get("TAG_KEEP"):
        for folder in {*TOOLCHAINS.iterdir(), tmp_path} - before:
            shutil.rmtree(folder)
