"""Points torch's extension builder at the toolkit that the helper chose."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any

from .helper import Detection, detect
from .._program import ArchGuardError

_NAMING_VARIABLES = ("PYTORCH_NVCC", "CUDA_HOME", "CUDA_PATH")  # torch takes its toolkit from these


def import_builder() -> Any:
    """torch.utils.cpp_extension, or an ImportError that explains build isolation."""
    try:
        return importlib.import_module("torch.utils.cpp_extension")
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        try:
            cause = detect().isolation
        except ArchGuardError:
            cause = ""
        cause = cause or "this Python has none.\nFix: pip install torch."
        message = f"TorchArchGuard: the build needs torch, but {cause}"
        raise ModuleNotFoundError(message, name="torch") from None


def nvcc_in(home: str | None) -> str:
    return os.path.join(home, "bin", "nvcc.exe" if os.name == "nt" else "nvcc") if home else ""


def choose_toolkit(*, keep_torchs: bool = False) -> Detection:
    """Surveys, and sets torch's CUDA_HOME unless the environment names a toolkit."""
    builder = import_builder()
    if keep_torchs or any(map(os.environ.get, _NAMING_VARIABLES)):
        return detect(nvcc_in(builder.CUDA_HOME))
    found = detect()
    if found.home:
        builder.CUDA_HOME = found.home
    return found


def include_flags(found: Detection) -> list[str]:
    """For the headers that torch's builder overlooks in a toolkit from conda or from wheels.

    They go last: nvcc only works with the CUDA runtime headers of its own version.
    """
    if not found.nvcc:
        return []
    extra = found.toolkit_includes + found.torch_wheel_includes
    return [
        word for one in extra for word in (["-I" + one] if os.name == "nt" else ["-isystem", one])
    ]


def library_directories(found: Detection, work: Path) -> list[str]:
    # conda keeps this one apart, and names that directory only to Python's own compiler.
    bindings = os.path.dirname(found.torch_python)
    is_apart = bindings and not bindings.startswith(found.torch)
    return _links_to_wheels(found, work) + ([bindings] if is_apart else [])


def _links_to_wheels(found: Detection, work: Path) -> list[str]:
    """NVIDIA's wheels have libcudart.so.13 but no libcudart.so, so this makes such links."""
    if not found.home:
        return []
    libraries = Path(found.home, "lib")
    if (libraries / "libcudart.so").exists() or not any(libraries.glob("libcudart.so.*")):
        return []
    links = work / "cuda-libraries"
    links.mkdir(parents=True, exist_ok=True)
    for library in libraries.glob("lib*.so.*"):
        link = links / (library.name.partition(".so.")[0] + ".so")
        if link.is_symlink():
            link.unlink()
        link.symlink_to(library)
    return [str(links)]
