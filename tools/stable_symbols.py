"""Writes the tables of Python's and torch's stable symbols: python -m tools.stable_symbols

It reads the abi3info package, and the first wheel of each minor release of torch from 2.9 to the
newest in tools/torch_builds.py. Each wheel is downloaded, read and deleted before the next.
"""

from __future__ import annotations

import fnmatch
import importlib
import re
import tempfile
import textwrap
import zipfile
from functools import partial
from pathlib import Path
from typing import Dict, List, Tuple

from tools import toolchains
from tools.shell import CACHE, ROOT, StepError, run
from tools.torch_builds import PYPI, cached_json, fetched, numbers, platforms

Table = Dict[Tuple[int, int], List[str]]
DATA = ROOT / "src/common/tables"
_FIRST_STABLE_MINOR = 9
_C_HEADERS = ("torch/csrc/stable/c", "torch/csrc/inductor/aoti_torch")
_LIBRARIES = "lib/libtorch*.so"
_FUNCTION = re.compile(r"\b((?:aoti_)?torch_\w+)\s*\(")


def python_symbols() -> Table:
    info = importlib.import_module("abi3info")
    table: Table = {}
    for symbol, entry in {**info.FUNCTIONS, **info.DATAS}.items():
        table.setdefault((entry.added.major, entry.added.minor), []).append(symbol.name)
    return table


def torch_symbols_in(torch: Path) -> set[str]:
    """Returns the C functions that the torch package in this directory offers to extensions."""
    headers = [
        path
        for directory in _C_HEADERS
        for path in (torch / "include" / directory).rglob("*shim*.h")
    ]
    declared = {path: set(_FUNCTION.findall(path.read_text())) for path in headers}
    listing = run("nm", "--dynamic", "--defined-only", *torch.glob(_LIBRARIES), capture=True)
    exported = set(listing.split())
    names = {name for name in exported if name.startswith("aoti_torch_")}
    for path, functions in declared.items():
        # A CUDA wheel has the MPS and XPU headers but not their code, so the functions of those
        # backends count even though no library exports them.
        names |= functions if path.stem.endswith(("_mps", "_xpu")) else functions & exported
    return names


def _read_release(minor: int) -> list[str]:
    fetch = partial(toolchains.wheel, f"torch==2.{minor}.0", "3.12", *platforms("x86_64"))
    with fetched(fetch) as wheel, tempfile.TemporaryDirectory(dir=CACHE) as work:
        patterns = [f"torch/{_LIBRARIES}", *(f"torch/include/{one}/*" for one in _C_HEADERS)]
        with zipfile.ZipFile(wheel) as archive:
            for pattern in patterns:
                archive.extractall(work, fnmatch.filter(archive.namelist(), pattern))
        return sorted(torch_symbols_in(Path(work) / "torch"))


def torch_symbols() -> Table:
    """Groups torch's C functions by the first release whose wheel has them.

    The wheels are compared because torch's headers do not give a version for every function.
    """
    table: Table = {}
    earlier: set[str] = set()
    for minor in range(_FIRST_STABLE_MINOR, numbers(PYPI[0][0])[1] + 1):
        names = set(cached_json(f"torch-2.{minor}.0-symbols", partial(_read_release, minor)))
        if lost := earlier - names:
            raise StepError(f"torch 2.{minor} has lost {' '.join(sorted(lost))}")
        table[2, minor] = list(names - earlier)
        earlier = names
    return table


def _format_table(symbols: str, source: str, table: Table) -> str:
    lines = [
        f"// This table lists the {symbols}, under the release that added each.",
        f"// Source: {source}.",
        "// Written by tools/stable_symbols.py.",
        "// clang-format off",
    ]
    for (major, minor), names in sorted(table.items()):
        lines.append(f"{{{{{major}, {minor}}},")
        lines += [f' "{line} "' for line in textwrap.wrap(" ".join(sorted(names)), 94)]
        lines.append("},")
    return "\n".join(lines) + "\n"


def python_table() -> str:
    source = "CPython's Misc/stable_abi.toml, through abi3info"
    return _format_table("symbols of Python's stable ABI", source, python_symbols())


def torch_table() -> str:
    source = "the first wheel of each minor release on PyPI"
    return _format_table("C functions of torch's stable ABI", source, torch_symbols())


if __name__ == "__main__":
    (DATA / "stable_python.inc").write_text(python_table())
    (DATA / "stable_torch.inc").write_text(torch_table())
