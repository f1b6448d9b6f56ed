"""These tests cross-build the product for macOS with zig.

Nothing here can run Mach-O files, so test_libcxx.py runs a Linux build with the same libc++.
"""

import struct
from pathlib import Path

import pytest
from harness import ROOT, run

from tools import includes
from tools.cross import INTEL_MACOS, MACOS

pytestmark = pytest.mark.usefixtures("scratch")  # It keeps zig until the last test ends.

ARM64, X86_64 = 0x0100000C, 0x01000007
LOAD_DYLIB, BUILD_VERSION, RPATH = 0xC, 0x32, 0x8000001C
PROGRAMS = ["torch-arch-guard", "src/torch-arch-guard-configure", "tests/unit_tests"]
OWN_SOURCES = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("src/**/*_macos.cpp"))


def read_macho(path: Path) -> tuple[int, dict[int, list[bytes]]]:
    """Returns a Mach-O file's CPU type, and its load commands by kind."""
    data = path.read_bytes()
    magic, cpu, count = struct.unpack_from("<II8xI", data)
    assert magic == 0xFEEDFACF
    commands, at = {}, 32
    for _ in range(count):
        kind, size = struct.unpack_from("<II", data, at)
        commands.setdefault(kind, []).append(data[at : at + size])
        at += size
    return cpu, commands


@pytest.fixture(scope="module")
def product() -> Path:
    return MACOS.build_product()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_links_for_macos_11_with_only_the_system(product: Path, name: str) -> None:
    cpu, commands = read_macho(product / name)
    assert cpu == ARM64
    assert struct.unpack_from("<II", commands[BUILD_VERSION][0], 8) == (1, 11 << 16)
    libraries = [command[24:].rstrip(b"\0") for command in commands[LOAD_DYLIB]]
    assert libraries == [b"/usr/lib/libSystem.B.dylib"]
    assert RPATH not in commands


def test_the_command_line_asks_macos_for_its_path(product: Path) -> None:
    program = (product / "torch-arch-guard").read_bytes()
    assert b"_NSGetExecutablePath" in program
    assert b"/proc/self/exe" not in program


def test_the_runtime_and_the_system_calls_compile_for_intel(product: Path, tmp_path: Path) -> None:
    sources = [product / "runtime.cpp", *ROOT.glob("src/common/util/process_*.cpp")]
    flags = ["-std=c++17", "-O0", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'src'}"]
    for source in sources:
        output = tmp_path / f"{source.stem}.o"
        command = [INTEL_MACOS.compiler(), *flags, f"-I{ROOT / 'src/include'}", "-c", source]
        run(*command, "-o", output, check=True)
        assert read_macho(output)[0] == X86_64


@pytest.mark.parametrize("source", OWN_SOURCES)
def test_a_source_that_is_empty_on_linux_passes_the_linter(source: str) -> None:
    assert includes.tidy(source, ["--", *MACOS.lint_flags()]) == []
