"""Writes the tables of Python's and torch's stable symbols: python -m tools.stable_symbols

It reads the abi3info package and the headers of the torch that `./dev test` installs.
"""

from __future__ import annotations

import importlib
import re
import textwrap
from pathlib import Path
from typing import Dict, List, Tuple

from tools import environment
from tools.shell import ROOT, run

Table = Dict[Tuple[int, int], List[str]]
DATA = ROOT / "src/data"
_FIRST_DATED_MINOR = 10


def python_symbols() -> Table:
    info = importlib.import_module("abi3info")
    table: Table = {}
    for symbol, entry in {**info.FUNCTIONS, **info.DATAS}.items():
        table.setdefault((entry.added.major, entry.added.minor), []).append(symbol.name)
    return table


def torch_symbols(include: Path) -> Table:
    """Asks the preprocessor what the C headers declare for each TORCH_TARGET_VERSION."""
    shims = include / "torch/csrc/inductor/aoti_torch"
    headers = [include / "torch/csrc/stable/c/shim.h"]
    headers += [shims / f"generated/c_shim_{kind}.h" for kind in ("aten", "cpu", "cuda")]
    command = ["g++", "-std=c++20", "-E", "-DUSE_CUDA", f"-I{include}", "-xc++", "/dev/null"]
    command += [f"-include{header}" for header in headers]
    known = re.findall(r"_2_(\d+)_0 ", (include / "torch/csrc/stable/version.h").read_text())
    table: Table = {}
    earlier: set[str] = set()
    for minor in range(_FIRST_DATED_MINOR - 1, max(map(int, known)) + 1):
        text = run(*command, f"-DTORCH_TARGET_VERSION=0x02{minor:02x}{0:012}", capture=True)
        declared = set(re.findall(r"\b((?:aoti_)?torch_\w+)\s*\(", text))
        if minor >= _FIRST_DATED_MINOR:
            table[2, minor] = list(declared - earlier)
        earlier |= declared
    return table


def _rows(source: str, table: Table) -> str:
    lines = [f"// {source}", "// Written by tools/stable_symbols.py.", "// clang-format off"]
    for (major, minor), names in sorted(table.items()):
        lines.append(f"{{{{{major}, {minor}}},")
        lines += [f' "{line} "' for line in textwrap.wrap(" ".join(sorted(names)), 94)]
        lines.append("},")
    return "\n".join(lines) + "\n"


def tables() -> dict[Path, str]:
    torch = torch_symbols(environment.site_packages() / "torch/include")
    return {
        DATA / "stable_python.inc": _rows(
            "Python's stable ABI by release, from CPython's Misc/stable_abi.toml through abi3info.",
            python_symbols(),
        ),
        DATA / "stable_torch.inc": _rows(
            "What torch's C headers have gained, by release. Older names start with aoti_torch_.",
            torch,
        ),
    }


if __name__ == "__main__":
    for path, text in tables().items():
        path.write_text(text)
