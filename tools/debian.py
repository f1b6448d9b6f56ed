"""Unpacks Debian packages without root and without touching the system's apt.

CMake runs `python3 -m tools.debian binaries|sources FOLDER PACKAGE...` for its libraries.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools.shell import StepError, run


def _private_apt(work: Path, *options: str) -> list[str]:
    (work / "lists/partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={work}/lists", f"-oDir::Cache={work}", *options]
    apt.append("-oAPT::Sandbox::User=root")
    # An unreachable third-party source fails this, and matters only if the download fails too.
    subprocess.run([*apt, "update"], check=False)
    return apt


def _unpack(apt: list[str], packages: Sequence[str], work: Path, root: Path) -> None:
    run(*apt, "download", *packages, cwd=work)
    for package in work.glob("*.deb"):
        run("dpkg", "-x", package, root)


def unpack_missing(packages: Sequence[str], work: Path, root: Path) -> None:
    """Unpacks whatever installing the packages would add."""
    apt = _private_apt(work)
    plan = run(*apt, "-s", "--no-install-recommends", "install", *packages, capture=True)
    _unpack(apt, [line.split()[1] for line in plan.splitlines() if line[:5] == "Inst "], work, root)
    # A -dev package's libfoo.so points at a library that the system may have had already.
    for link in root.glob("usr/lib/*/*.so"):
        if link.is_symlink() and not link.exists():
            target = Path("/") / link.parent.relative_to(root) / os.readlink(link)
            link.unlink()
            link.symlink_to(target)


def _apt_with_only(entry: str, work: Path) -> list[str]:
    (work / "sources.list").write_text(entry + "\n")
    return _private_apt(
        work, f"-oDir::Etc::SourceList={work}/sources.list", "-oDir::Etc::SourceParts=-"
    )


def _mirror() -> tuple[str, str]:
    """The mirror of Debian or Ubuntu that the system uses, and its release there."""
    listing = ("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)")
    for line in run(*listing, capture=True).splitlines():
        uri, _, release = line.partition(" ")
        if uri.rstrip("/").endswith(("/debian", "/ubuntu", "/ubuntu-ports")) and release.isalpha():
            return uri, release
    raise StepError("apt has no mirror of Debian or Ubuntu")


def unpack_non_free(packages: Sequence[str], work: Path, root: Path) -> None:
    """Unpacks packages of Debian 12's non-free section."""
    apt = _apt_with_only(f"deb {_mirror()[0]} bookworm main non-free", work)
    _unpack(apt, packages, work, root)


def unpack_sources(packages: Sequence[str], work: Path, root: Path) -> None:
    """Unpacks each source package, with the distribution's patches, as root/<package>."""
    uri, release = _mirror()
    sections = "main" if uri.rstrip("/").endswith("/debian") else "main universe"
    apt = _apt_with_only(f"deb-src {uri} {release} {sections}", work)
    run(*apt, "--only-source", "source", *packages, cwd=work, capture=True)
    for package in packages:
        shutil.move(str(next(work.glob(f"{package}-*/"))), root / package)


if __name__ == "__main__":
    kind, folder, *names = sys.argv[1:]
    unpack = unpack_sources if kind == "sources" else unpack_missing
    with tempfile.TemporaryDirectory() as downloads:
        try:
            unpack(names, Path(downloads), Path(folder))
        except StepError as error:
            sys.exit(str(error))
