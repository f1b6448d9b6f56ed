"""Asks NVIDIA's own tools which code can run on which GPU. The tools need no GPU."""

from __future__ import annotations

import ctypes
import re
import subprocess
from pathlib import Path

from tools.shell import run

_FATBIN_INPUT = 4


def nvcc_targets(nvcc: Path) -> list[str]:
    """Returns the archs that nvcc can compile for, oldest first, such as "90", "90a" and "100f"."""
    found = set(re.findall(r"'sm_(\d+[af]?)'", run(nvcc, "--help", capture=True)))
    return sorted(found, key=lambda target: (int(target.rstrip("af")), target))


class Oracle:
    """Oracle says whether PTX or SASS for one arch runs on a GPU, using ptxas and nvJitLink."""

    def __init__(self, nvcc: Path, jit_link: Path, directory: Path) -> None:
        self.targets = nvcc_targets(nvcc)
        self.ptx = {target: directory / f"{target}.ptx" for target in self.targets}
        self.sass = {target: directory / f"{target}.fatbin" for target in self.targets}
        self._nvcc = nvcc
        self._linker = ctypes.CDLL(str(jit_link))
        (directory / "empty.cu").touch()
        sample = run(nvcc, "-ptx", directory / "empty.cu", "-o", "/dev/stdout", capture=True)
        (version,) = re.findall(r"\.version .*", sample)
        for target, path in self.ptx.items():
            header = f"{version}\n.target sm_{target}\n.address_size 64\n"
            path.write_text(header + ".visible .entry k() { ret; }\n")
            flag = f"-gencode=arch=compute_{target},code=sm_{target}"
            run(nvcc, "-rdc=true", "-fatbin", flag, path, "-o", self.sass[target])

    def linker_version(self) -> str:
        major, minor = ctypes.c_uint(), ctypes.c_uint()
        self._linker.nvJitLinkVersion(ctypes.byref(major), ctypes.byref(minor))
        return f"{major.value}.{minor.value}"

    def ptx_fits(self, target: str, gpu: str) -> bool:
        path = self.ptx[target]
        commands = (
            [str(self._nvcc), "-cubin", f"-arch=sm_{mode}", str(path), "-o", f"{path}.{mode}.cubin"]
            for mode in self._modes(gpu)
        )
        return any(not subprocess.run(one, capture_output=True).returncode for one in commands)

    def sass_fits(self, target: str, gpu: str) -> bool:
        return any(self._finds_image(self.sass[target], mode) for mode in self._modes(gpu))

    def _modes(self, gpu: str) -> list[str]:
        """Returns the -arch values that together describe a GPU, such as "90" and "90a".

        A GPU loads both plain code and its own "a" code, but the tools accept one arch at a time.
        """
        return [mode for mode in (gpu, gpu + "a") if mode in self.targets]

    def _finds_image(self, path: Path, mode: str) -> bool:
        handle = ctypes.c_void_p()
        options = (ctypes.c_char_p * 1)(f"-arch=sm_{mode}".encode())
        if self._linker.nvJitLinkCreate(ctypes.byref(handle), 1, options):
            raise RuntimeError(f"nvJitLink does not know sm_{mode}")
        status: int = self._linker.nvJitLinkAddFile(handle, _FATBIN_INPUT, bytes(path))
        self._linker.nvJitLinkDestroy(ctypes.byref(handle))
        return status == 0
