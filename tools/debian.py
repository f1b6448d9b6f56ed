"""Unpacks Debian packages without root and without touching the system's apt.

CMake runs `python3 -m tools.debian DIRECTORY PACKAGE...` for sources that it could not download.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tools.shell import StepError, run


def _apt_with_only(entry: str, work: Path) -> list[str]:
    """Returns an apt-get command that uses only the source `entry`, with its state in `work`."""
    (work / "lists/partial").mkdir(parents=True)
    (work / "sources.list").write_text(entry + "\n")
    apt = ["apt-get", "-qq", f"-oDir::State::Lists={work}/lists", f"-oDir::Cache={work}"]
    apt += [f"-oDir::Etc::SourceList={work}/sources.list", "-oDir::Etc::SourceParts=-"]
    apt.append("-oAPT::Sandbox::User=root")
    # A failure of `apt-get update` matters only if the download that follows fails too.
    subprocess.run([*apt, "update"], check=False)
    return apt


def _mirror() -> tuple[str, str]:
    """Returns the URI of the system's Debian or Ubuntu mirror, and the name of its release."""
    listing = ("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)")
    for line in run(*listing, capture=True).splitlines():
        uri, _, release = line.partition(" ")
        if uri.rstrip("/").endswith(("/debian", "/ubuntu", "/ubuntu-ports")) and release.isalpha():
            return uri, release
    raise StepError("apt has no mirror of Debian or Ubuntu")


def unpack_non_free(packages: Sequence[str], work: Path, root: Path) -> None:
    """Unpacks packages of Debian 12's non-free section."""
    apt = _apt_with_only(f"deb {_mirror()[0]} bookworm main non-free", work)
    run(*apt, "download", *packages, cwd=work)
    for package in work.glob("*.deb"):
        run("dpkg", "-x", package, root)


def unpack_sources(packages: Sequence[str], work: Path, root: Path) -> None:
    """Unpacks each source package, with the distribution's patches, as root/<package>."""
    uri, release = _mirror()
    sections = "main" if uri.rstrip("/").endswith("/debian") else "main universe"
    apt = _apt_with_only(f"deb-src {uri} {release} {sections}", work)
    run(*apt, "--only-source", "source", *packages, cwd=work, capture=True)
    for package in packages:
        shutil.move(str(next(work.glob(f"{package}-*/"))), root / package)


if __name__ == "__main__":
    directory, *names = sys.argv[1:]
    Path(directory).mkdir(parents=True, exist_ok=True)
    # Downloading on the same file system lets each package be moved into place atomically.
    with tempfile.TemporaryDirectory(dir=directory) as downloads:
        try:
            unpack_sources(names, Path(downloads), Path(directory))
        except StepError as error:
            sys.exit(str(error))
