"""What is fetched beforehand, and carried to a machine that is offline."""

from __future__ import annotations

import shutil
from pathlib import Path

from tools import toolchains, wheel
from tools.shell import CACHE, ROOT, StepError, cached, is_cached, run, step

DIRECTORY = ROOT / "gpu-kit"
# None is tied to one Python. The last two are for pip's isolated builds.
_WHEELS = (
    "pip",
    "pytest",
    "cmake",
    "ninja",
    "nvidia-nvml-dev",
    "scikit-build-core",
    "setuptools",
    "wheel",
)


def prepare(anew: bool) -> None:
    """What is there goes only once its successor is whole."""
    recipe = " ".join(_WHEELS)
    if is_cached(DIRECTORY, recipe) and not anew:
        return

    def make(directory: Path) -> None:
        step(f"Fetching tools and the libraries' sources for {DIRECTORY}")
        tools = toolchains.venv("gpu-kit-tools", "cmake") / "bin"
        run(tools / "python", "-m", "pip", "download", "-qd", directory / "wheels", *_WHEELS)
        wheel.carry_libraries(directory / "sources", tools / "cmake")

    try:
        fetched = cached(CACHE / DIRECTORY.name, recipe, make)
    except StepError as error:
        raise StepError(
            f"{error}\nFix: run ./dev gpu --prepare on a machine that is online and has the same "
            f"kind of CPU, and bring its {DIRECTORY.name}/ here."
        ) from error
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    shutil.move(fetched, DIRECTORY)
