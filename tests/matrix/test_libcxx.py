"""These tests check that a Linux build with clang and libc++ gives the same answers as GCC's.

macOS uses that compiler and that library.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest
from harness import CLI, ROOT, run
from samples import make_samples

from tools.cross import LIBCXX

GPUS = ("--gpu", "GT 730", "--gpu", "T4", "--gpu", "A100", "--gpu", "RTX 5090")
ADVICE = [
    "--gpu 'GT 730' --driver 470",
    "--gpu 'GTX 1080 Ti' --driver 535 --python-version 3.9",
    "--gpu K80 --gpu 'RTX 5090'",
    "--gpu 'RTX 3090' --torch 1.9.0",
    "--gpu 3.0 --os windows",
    "--gpu Orin",
    "--gpu GH200",
    "--gpu nonsense",
]


@pytest.fixture(scope="module")
def product(scratch: Path) -> Path:
    return LIBCXX.build_product()


@pytest.fixture(scope="module")
def seeds(scratch: Path) -> list[Path]:
    """Returns binaries, archives, machine files and logs. Each command gets every one of them."""
    (scratch / "samples").mkdir()
    files = {path for paths in make_samples(scratch / "samples").values() for path in paths}
    return [*sorted(files), scratch / "samples", scratch / "missing.txt"]


def same_answer(product: Path, *arguments: object) -> int:
    """Asserts that both builds give the same output and exit code, and returns that code."""
    clangs, gccs = (run(one, *arguments, input="") for one in (product / "torch-arch-guard", CLI))
    assert (clangs.stdout, clangs.stderr) == (gccs.stdout, gccs.stderr), arguments
    assert clangs.returncode == gccs.returncode, arguments
    return clangs.returncode


def test_unit_tests(product: Path) -> None:
    assert b"NSt3__1" in (product / "tests/unit_tests").read_bytes()  # libc++'s namespace
    done = run(product / "tests/unit_tests", "--gtest_brief=1")
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"PASSED +] (\d+) tests", done.stdout)[1]) > 100


@pytest.mark.parametrize(
    "command, codes",
    [
        (("inspect",), {0, 2}),
        (("inspect", "--files", "--json"), {0, 2}),
        (("check", *GPUS), {1, 2}),
        (("check", "--gpu", "A100", "--json"), {0, 1, 2}),
        (("advise", "--machine"), {0, 2}),
        (("doctor", "--report"), {0, 2}),
    ],
)
def test_files(product: Path, seeds: list[Path], command: tuple[str, ...], codes: set[int]) -> None:
    assert {same_answer(product, *command, seed) for seed in seeds} >= codes


def test_advice(product: Path) -> None:
    questions = [shlex.split(line) + style for line in ADVICE for style in ([], ["--json"])]
    assert {same_answer(product, "advise", *arguments) for arguments in questions} >= {0, 2}


def test_the_installation_passes_cis_trial(product: Path, tmp_path: Path) -> None:
    run("cmake", "--install", product, "--prefix", tmp_path, check=True)
    done = run(sys.executable, ROOT / "tools/try_installed.py", tmp_path, check=True)
    assert done.stdout.endswith("All is as expected.\n")
