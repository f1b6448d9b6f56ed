"""Points torch's extension builder at the CUDA toolkit that the build helper has chosen."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import Any

from .._program import ArchGuardError
from .helper import Detection, detect

# torch's builder takes its CUDA toolkit from these variables.
_TOOLKIT_VARIABLES = ("PYTORCH_NVCC", "CUDA_HOME", "CUDA_PATH")


def import_builder() -> Any:
    """Imports and returns `torch.utils.cpp_extension`.

    If torch is missing, the ModuleNotFoundError says so, and explains build isolation if that is
    the cause.
    """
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
    """Returns the path of nvcc in the toolkit `home`, or an empty string if `home` is not given."""
    return os.path.join(home, "bin", "nvcc.exe" if os.name == "nt" else "nvcc") if home else ""


def choose_toolkit(*, keep_torch_choice: bool = False) -> Detection:
    """Detects the toolchain, and sets torch's CUDA_HOME to the toolkit that the helper chooses.

    torch's own choice stays if `keep_torch_choice` is set, or if a variable names a toolkit.
    """
    builder = import_builder()
    if keep_torch_choice or any(map(os.environ.get, _TOOLKIT_VARIABLES)):
        return detect(nvcc_in(builder.CUDA_HOME))
    detection = detect()
    if detection.home:
        builder.CUDA_HOME = detection.home
    return detection


def include_flags(detection: Detection) -> list[str]:
    """Returns flags for the include directories that torch misses in a conda or pip toolkit.

    The directories are searched last, because nvcc works only with the CUDA runtime headers of its
    own version.
    """
    if not detection.nvcc:
        return []
    extra = detection.toolkit_includes + detection.torch_wheel_includes
    return [
        flag
        for directory in extra
        for flag in (["-I" + directory] if os.name == "nt" else ["-isystem", directory])
    ]


def library_directories(detection: Detection, work: Path) -> list[str]:
    """Returns the library directories that the link needs in addition to those that torch adds."""
    # conda installs libtorch_python outside torch's package, and passes that directory only to the
    # compiler that Python itself was configured with.
    bindings = os.path.dirname(detection.torch_python)
    is_outside_torch = bindings and not bindings.startswith(detection.torch)
    return _link_wheel_libraries(detection, work) + ([bindings] if is_outside_torch else [])


def _link_wheel_libraries(detection: Detection, work: Path) -> list[str]:
    """Makes unversioned symlinks to a pip toolkit's libraries, and returns their directory.

    NVIDIA's wheels have libcudart.so.13, but not the libcudart.so that the linker looks for. The
    result is empty for a toolkit that needs no such links.
    """
    if not detection.home:
        return []
    libraries = Path(detection.home, "lib")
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
