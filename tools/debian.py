"""Unpacks Debian packages without root and without touching the system's apt.

CMake runs `python3 -m tools.debian FOLDER PACKAGE...` for libraries that the system lacks.
"""

from __future__ import annotations

import os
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


def unpack_non_free(packages: Sequence[str], work: Path, root: Path) -> None:
    """Unpacks packages of Debian 12's non-free section, from the mirror that the system uses."""
    uris = run(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", capture=True
    )
    mirror = next((uri for uri in uris.split() if uri.rstrip("/").endswith("/debian")), None)
    if mirror is None:
        raise StepError("this comes from Debian's non-free section, and apt has no Debian mirror")
    sources = work / "sources.list"
    sources.write_text(f"deb {mirror} bookworm main non-free\n")
    apt = _private_apt(work, f"-oDir::Etc::SourceList={sources}", "-oDir::Etc::SourceParts=-")
    _unpack(apt, packages, work, root)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as downloads:
        try:
            unpack_missing(sys.argv[2:], Path(downloads), Path(sys.argv[1]))
        except StepError as error:
            sys.exit(str(error))
