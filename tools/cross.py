"""Cross-builds the product for `./dev matrix`: for Windows (Wine), aarch64 (qemu) and macOS."""

from __future__ import annotations

import platform
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from tools import environment, toolchains
from tools.shell import CACHE, StepError, run

_ZIG = "ziglang==0.15.2"
# These builds are only used in tests, so they skip optimisation to compile faster.
_UNOPTIMISED = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_C_FLAGS_RELEASE=-O0",
    "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
)


@dataclass(frozen=True)
class Target:
    """Target describes a platform that a GCC cross compiler builds for and an emulator runs."""

    system: str
    processor: str
    compiler: str  # the compiler's name, with {} in place of gcc or g++
    emulator: str
    packages: str  # the Debian packages that provide the compiler and the emulator

    def problem(self) -> str:
        """Returns why this target cannot be built and run here, or "" if it can."""
        programs = (self.compiler.format("g++"), self.emulator)
        missing = " and ".join(name for name in programs if not shutil.which(name))
        return missing and f"needs {missing}: apt install {self.packages}"

    def options(self) -> list[str]:
        """Returns the CMake options that cross-compile for this target."""
        return [
            f"-DCMAKE_SYSTEM_NAME={self.system}",
            f"-DCMAKE_SYSTEM_PROCESSOR={self.processor}",
            f"-DCMAKE_C_COMPILER={self.compiler.format('gcc')}",
            f"-DCMAKE_CXX_COMPILER={self.compiler.format('g++')}",
            *_UNOPTIMISED,
        ]

    def build_product(self, *options: str) -> Path:
        """Builds the product, its unit tests and the fake driver. Returns the build directory."""
        directory = environment.WORK / f"{self.system}-{self.processor}".lower()
        return _build_product(directory, *self.options(), *options)


@dataclass(frozen=True)
class ZigTarget:
    """ZigTarget describes a platform that zig builds for.

    zig bundles clang, libc++, and the headers and library stubs of macOS.
    """

    system: str
    processor: str
    triple: str
    flags: tuple[str, ...] = ()

    @property
    def directory(self) -> Path:
        return environment.WORK / self.triple

    def compiler(self, name: str = "c++") -> Path:
        # Unless told otherwise, zig adds debug information and UBSan to unoptimised code.
        flags = ("-target", self.triple, "-g0", "-fno-sanitize=undefined", *self.flags)
        return _zig_program(self.directory, name, *flags)

    def lint_flags(self) -> list[str]:
        """Returns the flags with which clang-tidy parses a source as zig's compiler does."""
        # Zig creates the output file even in a dry run, so it goes in the build directory.
        output = str(self.directory / "dry_run.o")
        dry_run = shlex.join([str(self.compiler()), "-###", "-c", "src/cli/main.cpp", "-o", output])
        argv = shlex.split(run("sh", "-c", f"{dry_run} 2>&1", capture=True).split('"-cc1"')[1])
        flags = [
            "-std=c++17",
            "-Isrc",
            "-nostdinc",
            f"--target={argv[argv.index('-triple') + 1]}",
        ]
        for option, value in zip(argv, argv[1:]):
            if option in ("-isystem", "-D", "-U"):
                flags += [option, value]
        return flags

    def build_product(self, *options: str) -> Path:
        """Builds the product with its unit tests, and returns the build directory."""
        return _build_product(
            self.directory,
            f"-DCMAKE_SYSTEM_NAME={self.system}",
            f"-DCMAKE_SYSTEM_PROCESSOR={self.processor}",
            f"-DCMAKE_C_COMPILER={self.compiler('cc')}",
            f"-DCMAKE_CXX_COMPILER={self.compiler()}",
            f"-DCMAKE_AR={_zig_program(self.directory, 'ar')}",
            f"-DCMAKE_RANLIB={_zig_program(self.directory, 'ranlib')}",
            # CMake requires install_name_tool for macOS, but runs it only on shared libraries.
            f"-DCMAKE_INSTALL_NAME_TOOL={shutil.which('false')}",
            # ccache is turned off, because zig has its own cache.
            "-DCMAKE_C_COMPILER_LAUNCHER=",
            "-DCMAKE_CXX_COMPILER_LAUNCHER=",
            "-DCMAKE_LINK_DEPENDS_USE_LINKER=OFF",  # zig refuses --dependency-file
            "-DTAG_UNIT_TESTS_ONLY=ON",
            *_UNOPTIMISED,
            # zig lacks CommonCrypto's ciphers, which libarchive uses if it can read this header.
            "-DCMAKE_C_FLAGS_RELEASE=-O0 -D__AVAILABILITYMACROS__",
            *options,
        )


def _zig_directory() -> Path:
    return next(toolchains.venv("zig", _ZIG).glob("lib/python3*/site-packages/ziglang"))


def _zig_program(directory: Path, command: str, *flags: str) -> Path:
    """Writes a script that runs `zig <command>`, since CMake wants one program for each tool."""
    cache = shlex.quote(str(toolchains.TOOLCHAINS / "zig/cache"))
    command_line = shlex.join([str(_zig_directory() / "zig"), command, *flags])
    directory.mkdir(parents=True, exist_ok=True)
    script = directory / f"zig-{command}"
    variables = f"ZIG_GLOBAL_CACHE_DIR={cache} ZIG_LOCAL_CACHE_DIR={cache}"
    script.write_text(f'#!/bin/sh\n{variables} exec {command_line} "$@"\n')
    script.chmod(0o755)
    return script


def _build_product(directory: Path, *options: str) -> Path:
    environment.configure_product(
        directory,
        "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON",
        f"-DTORCH_ARCH_GUARD_LIBRARY_SOURCES={CACHE / 'sources'}",
        *options,
    )
    run("cmake", "--build", directory)
    return directory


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
# These flags make it an error, as in Apple's compiler, to use a feature that the target macOS
# release's libc++ lacks.
_AVAILABILITY = "_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS"
_AS_APPLE = (f"-U{_AVAILABILITY}", f"-D{_AVAILABILITY}=1")
# macOS 11 is the release that the wheel targets, and the first for Arm. std::filesystem needs
# 10.15.
MACOS = ZigTarget("Darwin", "arm64", "aarch64-macos.11.0", _AS_APPLE)
INTEL_MACOS = ZigTarget("Darwin", "x86_64", "x86_64-macos.11.0", _AS_APPLE)
LIBCXX = ZigTarget("Linux", platform.machine(), f"{platform.machine()}-linux-gnu.2.28")


def windows_lint_flags() -> list[str]:
    """Returns the flags with which clang-tidy parses a source as MinGW does.

    Without them, the preprocessor skips all the code in the Windows-only files.
    """
    compiler = WINDOWS.compiler.format("g++")
    if not shutil.which(compiler):
        raise StepError(f"linting for Windows needs {compiler}: apt install {WINDOWS.packages}")
    own = Path(run(compiler, "-print-file-name=include", capture=True).strip())
    directories = [own / "c++", own / "c++/x86_64-w64-mingw32"]
    flags = ["--target=x86_64-w64-mingw32", "-std=c++17", "-Isrc", "-Isrc/include"]
    return flags + [f"-isystem{directory}" for directory in directories]
