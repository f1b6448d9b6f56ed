"""Unpacks Debian packages into the cache, without root and without touching the system's apt."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tools.shell import StepError, run


def lacks(packages: Sequence[str]) -> bool:
    """Whether this is a Debian-like system without some of these packages."""
    if not (shutil.which("apt-get") and shutil.which("dpkg")):
        return False
    return (
        subprocess.run(["dpkg", "-s", *packages], capture_output=True, check=False).returncode != 0
    )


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
