"""Cross-builds for Windows and aarch64, which `./dev matrix` runs under Wine and qemu."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path

from tools import environment
from tools.shell import CACHE, StepError, run


@dataclass(frozen=True)
class Target:
    system: str
    processor: str
    compiler: str  # with {} for gcc or g++
    emulator: str
    packages: str  # Debian's

    def problem(self) -> str:
        """Why this target cannot be built and run here; empty if it can."""
        programs = (self.compiler.format("g++"), self.emulator)
        missing = " and ".join(name for name in programs if not shutil.which(name))
        return missing and f"needs {missing}: apt install {self.packages}"

    def options(self) -> list[str]:
        """For CMake. The code is left unoptimised: these builds are only ever tested."""
        return [
            f"-DCMAKE_SYSTEM_NAME={self.system}",
            f"-DCMAKE_SYSTEM_PROCESSOR={self.processor}",
            f"-DCMAKE_C_COMPILER={self.compiler.format('gcc')}",
            f"-DCMAKE_CXX_COMPILER={self.compiler.format('g++')}",
            "-DCMAKE_BUILD_TYPE=Release",
            "-DCMAKE_C_FLAGS_RELEASE=-O0",
            "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
        ]

    def build_product(self, *options: str) -> Path:
        """Builds the product with its unit tests and fake driver, and returns the build folder."""
        folder = environment.WORK / f"{self.system}-{self.processor}".lower()
        environment.configure_product(
            folder,
            *self.options(),
            "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON",
            f"-DTORCH_ARCH_GUARD_LIBRARY_SOURCES={CACHE / 'sources'}",
            *options,
        )
        run("cmake", "--build", folder)
        return folder


WINDOWS = Target(
    "Windows",
    "AMD64",
    "x86_64-w64-mingw32-{}-posix",
    "wine",
    "g++-mingw-w64-x86-64-posix wine wine64",
)
AARCH64 = Target(
    "Linux", "aarch64", "aarch64-linux-gnu-{}", "qemu-aarch64", "g++-aarch64-linux-gnu qemu-user"
)


def windows_lint_flags() -> list[str]:
    """What clang-tidy needs to read a source as MinGW does. Without them it sees empty files."""
    compiler = WINDOWS.compiler.format("g++")
    if not shutil.which(compiler):
        raise StepError(f"linting for Windows needs {compiler}: apt install {WINDOWS.packages}")
    own = Path(run(compiler, "-print-file-name=include", capture=True).strip())
    folders = [own / "c++", own / "c++/x86_64-w64-mingw32"]
    flags = ["--target=x86_64-w64-mingw32", "-std=c++17", "-Isrc", "-Isrc/include"]
    return flags + [f"-isystem{folder}" for folder in folders]
