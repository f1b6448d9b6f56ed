"""Regenerates src/data/torch_builds_read.inc from the real builds on PyPI and conda-forge.

    TORCH_ARCH_GUARD_CLI=build/torch-arch-guard python -m tools.torch_builds

Each build is downloaded, read and deleted before the next. What was read stays in the cache, so
a run after adding a release below fetches only that release.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tools.shell import CACHE, ROOT, StepError, cached, run
from tools.toolchains import TOOLCHAINS, conda, wheel

# torch, torchvision, torchaudio: the last patch of each minor release. The pairing is checked
# against the companions' own requirements.
PYPI = (
    ("2.16.0", "0.29.2", "2.11.1"),
    ("2.15.0", "0.29.2", "2.11.1"),
    ("2.14.1", "0.29.1", "2.11.0"),
    ("2.13.0", "0.28.0", "2.11.0"),
    ("2.12.1", "0.27.1", "2.11.0"),
    ("2.11.0", "0.26.0", "2.11.0"),
    ("2.10.0", "0.25.0", "2.10.0"),
    ("2.9.1", "0.24.1", "2.9.1"),
    ("2.8.0", "0.23.0", "2.8.0"),
    ("2.7.1", "0.22.1", "2.7.1"),
    ("2.6.0", "0.21.0", "2.6.0"),
    ("2.5.1", "0.20.1", "2.5.1"),
    ("2.4.1", "0.19.1", "2.4.1"),
    ("2.3.1", "0.18.1", "2.3.1"),
    ("2.2.2", "0.17.2", "2.2.2"),
    ("2.1.2", "0.16.2", "2.1.2"),
    ("2.0.1", "0.15.2", "2.0.2"),
    ("1.13.1", "0.14.1", "0.13.1"),
    ("1.12.1", "0.13.1", "0.12.1"),
    ("1.11.0", "0.12.0", "0.11.0"),
    ("1.10.2", "0.11.3", "0.10.2"),
    ("1.9.1", "0.10.1", "0.9.1"),
    ("1.8.1", "0.9.1", "0.8.1"),
    ("1.7.1", "0.8.2", "0.7.2"),
    ("1.6.0", "0.7.0", "0.6.0"),
    ("1.5.1", "0.6.1", "0.5.1"),
    ("1.4.0", "0.5.0", "0.4.0"),
    ("1.3.1", "0.4.2", "0.3.2"),
    ("1.2.0", "0.4.0", "0.3.0"),
    ("1.1.0", "0.3.0", ""),
    ("1.0.1", "", ""),
)
PYPI_ARM = PYPI[:1]
# pytorch, its CUDA, torchvision.
CONDA_FORGE = (
    ("2.5.1", "11.8", "0.20.1"),
    ("2.10.0", "12.9", ""),
    ("2.3.1", "11.8", ""),
    ("2.1.2", "11.8", "0.16.1"),
    ("1.11.0", "11.2", "0.12.0"),
)

TABLE = ROOT / "src/data/torch_builds_read.inc"
HEADER = """\
// torch builds whose binaries were read. Written by tools/torch_builds.py; do not edit.
// The columns are those of TorchBuildRow in src/advise/torch_builds.cpp.
// clang-format off
"""
KERNEL_LIBRARY = re.compile(r"lib(torch_cuda_cu|torch_cuda|caffe2_gpu|torch)\.so$")
Facts = dict[str, Any]


def remembered(name: str, find: Callable[[], Any]) -> Any:
    def make(folder: Path) -> None:
        facts = find()
        folder.mkdir()
        (folder / "facts.json").write_text(json.dumps(facts))

    return json.loads(
        (cached(CACHE / "torch-builds" / name, name, make) / "facts.json").read_text()
    )


@contextmanager
def fetched(fetch: Callable[[], Path]) -> Iterator[Path]:
    """Deletes the download afterwards, unless the cache had it before."""
    before = set(TOOLCHAINS.glob("*"))
    path = fetch()
    folder = path if path.is_dir() else path.parent
    try:
        yield path
    finally:
        if folder not in before:
            shutil.rmtree(folder)


def ask(*arguments: str | Path) -> Any:
    cli = os.environ.get("TORCH_ARCH_GUARD_CLI", "torch-arch-guard")
    done = subprocess.run([cli, *map(str, arguments), "--json"], capture_output=True, check=False)
    return json.loads(done.stdout)


def read_kernels(library: Path) -> Facts:
    """The archs of ATen's own kernels, which `check` names for a GPU that nothing serves."""
    reason = ask("check", library, "--gpu", "2.0")["results"][0]["reason"]
    archs = re.match(r"torch's own kernels have (.*?): ", reason)
    if archs is None:
        raise StepError(f"{library.name}: {reason}")
    return {"archs": archs[1], "driver": ask("inspect", library)["files"][0]["oldest_driver_cuda"]}


def platforms(cpu: str) -> list[str]:
    return [f"manylinux{tag}_{cpu}" for tag in ("_2_28", "2014", "1")]


def pythons_of(package: str, version: str, cpu: str) -> list[int]:
    """The minor versions of Python 3 that PyPI has this wheel for."""

    def listing(minor: int) -> list[str]:
        options = ["--only-binary=:all:", f"--python-version=3.{minor}"]
        options += [f"--platform={platform}" for platform in platforms(cpu)]
        command = [sys.executable, "-m", "pip", "index", "versions", *options, package]
        text = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        return re.findall(r"\d[\w.]+", text.partition("Available versions:")[2].partition("\n")[0])

    newest = PYPI[0][0]
    return [
        minor
        for minor in range(6, 16)
        if version in remembered(f"{package}-3.{minor}-{cpu}-{newest}", partial(listing, minor))
    ]


def fetch_wheel(package: str, version: str, cpu: str) -> Path:
    return wheel(
        f"{package}=={version}", f"3.{pythons_of(package, version, cpu)[-1]}", *platforms(cpu)
    )


def read_wheel(version: str, cpu: str) -> Facts:
    with fetched(partial(fetch_wheel, "torch", version, cpu)) as path:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=CACHE) as work:
            libraries = [m for m in archive.infolist() if KERNEL_LIBRARY.search(m.filename)]
            largest = max(libraries, key=lambda member: member.file_size)
            facts = read_kernels(Path(archive.extract(largest, work)))
            cuda = re.search(
                r"^cuda\b.*?(\d+\.\d+)", archive.read("torch/version.py").decode(), re.M
            )
        if cuda is None:
            raise StepError(f"{path.name} names no CUDA version")
        return {**facts, "cuda": cuda[1], "glibc": 28 if "manylinux_2_28" in path.name else 17}


def read_companion(package: str, version: str, cpu: str) -> Facts:
    with fetched(partial(fetch_wheel, package, version, cpu)) as path, zipfile.ZipFile(
        path
    ) as zip_:
        names = zip_.namelist()
        metadata = zip_.read(next(n for n in names if n.endswith(".dist-info/METADATA"))).decode()
        source = (
            zip_.read(f"{package}/version.py").decode() if f"{package}/version.py" in names else ""
        )
    wanted = re.search(r"^Requires-Dist: torch\b ?\(?([=>]=)([\d.]+)", metadata, re.M)
    return {"requires": wanted and wanted.groups(), "version.py": source}


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def companion(package: str, version: str, torch: str, cuda: str, cpu: str) -> str:
    """`version`, or nothing if that wheel is for another torch or another CUDA major."""
    if not version:
        return ""
    facts = remembered(f"{package}-{version}-{cpu}", partial(read_companion, package, version, cpu))
    operator, wanted = facts["requires"] or (">=", "0")
    fits = torch == wanted if operator == "==" else numbers(torch) >= numbers(wanted)
    variant = re.search(r"\+cu(\d+)\d\b", facts["version.py"])
    if fits and (variant is None or variant[1] == cuda.partition(".")[0]):
        return version
    print(f"{package} {version} does not go with torch {torch}", file=sys.stderr)
    return ""


def row(*cells: object) -> str:
    return "{" + ", ".join(json.dumps(cell) for cell in cells) + "},\n"


def pypi_row(torch: str, vision: str, audio: str, cpu: str) -> str:
    facts = remembered(f"torch-{torch}-{cpu}", partial(read_wheel, torch, cpu))
    cuda = facts["cuda"]
    companions = {
        package: companion(package, version, torch, cuda, cpu)
        for package, version in (("torchvision", vision), ("torchaudio", audio))
    }
    pythons = set(pythons_of("torch", torch, cpu))
    for package, version in companions.items():
        if version:
            pythons &= set(pythons_of(package, version, cpu))
    cells = (facts["archs"], facts["driver"] or "", min(pythons), max(pythons), facts["glibc"])
    return row("pypi", cpu, torch, cuda, *cells, *companions.values())


def conda_spec(package: str, version: str, cuda: str) -> str:
    return f"{package}={version}=cuda{cuda.replace('.', '')}*"


def conda_pythons(package: str, version: str, cuda: str) -> list[int]:
    search = ("micromamba", "search", "--json", "--override-channels", "-c", "conda-forge")
    found = json.loads(run(*search, conda_spec(package, version, cuda), capture=True))
    builds = " ".join(package["build"] for package in found["result"]["pkgs"])
    return sorted({int(minor) for minor in re.findall(r"py3(\d+)_?h", builds)})


def read_conda(torch: str, cuda: str, vision: str) -> Facts:
    package = "libtorch" if numbers(torch) >= [2, 1, 2] else "pytorch"
    spec = conda_spec(package, torch, cuda)
    with fetched(
        lambda: conda(f"{package}-{torch}-{cuda}", "--no-deps", spec, cuda=cuda)
    ) as prefix:
        libraries = [path for path in prefix.rglob("*.so") if KERNEL_LIBRARY.search(path.name)]
        facts = read_kernels(max(libraries, key=lambda path: path.stat().st_size))
    pythons = set(conda_pythons("pytorch", torch, cuda))
    if vision:
        pythons &= set(conda_pythons("torchvision", vision, cuda))
    return {**facts, "pythons": sorted(pythons)}


def conda_row(torch: str, cuda: str, vision: str) -> str:
    facts = remembered(f"conda-{torch}-{cuda}-{vision}", partial(read_conda, torch, cuda, vision))
    python = facts["pythons"][-1]  # a conda command brings its own Python, so one is enough
    cells = (facts["archs"], facts["driver"] or "", python, python, 17, vision, "")
    return row("conda-forge", "x86_64", torch, cuda, *cells)


def main() -> None:
    rows = [pypi_row(*release, "x86_64") for release in PYPI]
    rows += [pypi_row(*release, "aarch64") for release in PYPI_ARM]
    rows += [conda_row(*release) for release in CONDA_FORGE]
    TABLE.write_text(HEADER + "".join(rows))


if __name__ == "__main__":
    try:
        main()
    except StepError as error:
        sys.exit(str(error))
