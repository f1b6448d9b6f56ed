"""Tries an installed command line as a user would, on any system. It needs only Python.

python tools/try_installed.py [PREFIX]    # without PREFIX, it tries this Python's installed wheel
"""

from __future__ import annotations

import importlib.util
import json
import re
import shutil
import struct
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

_NAME = "torch-arch-guard"
_REPORT = "PyTorch version: 2.1.0+cu121\nGPU 0: NVIDIA GeForce RTX 5090\n"
_MEMBER = "ops/é 显卡.fatbin"


def _expect(holds: bool, what: object) -> None:
    if not holds:
        sys.exit(f"Not as expected: {what}")


def _output(*command: str | Path, status: int = 0, cwd: Path | None = None) -> str:
    """Runs a command, checks its exit status, and returns its stdout followed by its stderr."""
    print("+", ascii([str(word) for word in command]), flush=True)
    done = subprocess.run(
        command,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    _expect(done.returncode == status, done)
    return done.stdout + done.stderr


def _fatbin() -> bytes:
    """Returns a fatbin with PTX for 8.6, in the layout that src/runtime/binary/fatbin.cpp reads."""
    ptx = b".version 7.8\n.target sm_86\n.entry kernel() {}\n".ljust(64, b"\0")
    entry = struct.pack("<HHIQ8xHHI32x", 1, 0x101, 64, len(ptx), 8, 7, 86) + ptx
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry


def try_commands(program: Path, directory: Path) -> None:
    def cli(*arguments: str, status: int = 0) -> str:
        return _output(program, *arguments, status=status, cwd=directory)

    package = Path(cli("--cmake-dir").strip())
    _expect((package / "TorchArchGuardConfig.cmake").is_file(), package)

    with zipfile.ZipFile(directory / "ops.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr(_MEMBER, _fatbin())
    (file,) = json.loads(cli("inspect", "ops.whl", "--json"))["files"]
    _expect(list(file["ptx"]) == ["compute_86"] and "显卡" in file["path"], file)
    cli("check", "ops.whl", "--gpu", "RTX 3090")
    cli("check", "ops.whl", "--gpu", "T4", status=1)
    with tarfile.open(directory / "ops.tar.xz", "w:xz") as archive:
        archive.add(directory / "ops.whl", "ops.whl")
    cli("check", "ops.tar.xz", "--gpu", "T4", status=1)

    advice = json.loads(cli("advise", "--gpu", "GTX 1080", "--cpu", "x86_64", "--json"))
    _expect(advice["choices"][0]["gpus"] == ["6.1"], advice)
    (directory / "report.txt").write_text(_REPORT, encoding="utf-16")
    report = json.loads(cli("doctor", "--report", "report.txt", "--json", status=1))
    _expect(report["findings"][0]["id"] == "torch-no-code", report)
    cli("init", "my_ops")
    _expect((directory / "my_ops/CMakeLists.txt").is_file(), "init wrote no project")
    cli("run", "--", sys.executable, "-c", "raise SystemExit(7)", status=7)

    if sys.platform == "darwin":
        text = cli("advise", "--gpu", "H100")
        _expect("For any Python on Linux, x86_64" in text, text)
        text = cli("doctor", status=2)
        _expect("a Mac has no NVIDIA GPU" in text, text)
        text = cli("doctor", "--error", "CUDA out of memory", status=1)
        _expect("No binary was read" in text, text)


def try_linking(program: Path) -> None:
    """Checks that `program` searches no library directory of the machine that built it."""
    if sys.platform == "linux":
        text = _output("readelf", "-d", program)
        _expect("(NEEDED)" in text and not re.search(r"\((RPATH|RUNPATH)\)", text), text)
    elif sys.platform == "darwin":
        text = _output("otool", "-l", program)
        directories = set(re.findall(r"(?m)^ +name (.*)/.* \(offset", text))
        _expect(directories == {"/usr/lib"} and "LC_RPATH" not in text, text)


def _program(directory: Path, name: str) -> Path:
    found = shutil.which(name, path=directory)
    if found is None:
        sys.exit(f"{directory} lacks {name}")
    return Path(found)


def main(arguments: list[str]) -> None:
    if arguments:
        prefix = Path(arguments[0]).absolute()
        scripts = prefix / "bin"
    else:
        spec = importlib.util.find_spec("torch_arch_guard")
        if spec is None or spec.origin is None:
            sys.exit(f"{_NAME} is not installed for {sys.executable}")
        prefix, scripts = Path(spec.origin).parent, Path(sysconfig.get_path("scripts"))
    try_linking(_program(prefix / "bin", _NAME))
    try_linking(_program(prefix / "libexec" / _NAME, f"{_NAME}-configure"))
    with tempfile.TemporaryDirectory() as directory:
        try_commands(_program(scripts, _NAME), Path(directory))
    if not arguments:
        code = "import torch_arch_guard as t; print(t.check(archs='8.6', gpus='3.5')[0].status)"
        answer = _output(sys.executable, "-c", code)
        _expect(answer == "incompatible\n", answer)
    print("All is as expected.")


if __name__ == "__main__":
    main(sys.argv[1:])
