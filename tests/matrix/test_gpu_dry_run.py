"""./dev gpu with no GPU and no network, in a copy of the tree and an environment of torch alone."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, run

from tools import toolchains

# The part that must notice, the file, its text, and what is put in its place.
BROKEN_RULES = {
    "a-code runs on a whole family": (
        "rules",
        "arch/rules.cpp",
        "if (code.suffix == Suffix::kSpecific) return false;",
        "",
    ),
    "SASS runs on older GPUs": ("rules", "arch/rules.cpp", "chip.number > code.number &&", ""),
    "a bad index is passed over": (
        "probe",
        "machine/visibility.cpp",
        '!starts_with(entry, "MIG-")) break;',
        '!starts_with(entry, "MIG-")) entry = "0";',
    ),
}


@pytest.fixture(scope="module")
def rehearse(scratch):
    if run("unshare", "-rn", "true").returncode:
        pytest.skip("this system allows no namespace without a network")
    python = toolchains.venv("torch-2.11.0", "torch==2.11.0") / "bin/python"
    nvcc = Path("/usr/local/cuda/bin/nvcc")
    if not nvcc.exists() or "release 13." not in run(nvcc, "--version").stdout:
        pytest.skip("this needs a toolkit for CUDA 13 in /usr/local/cuda")
    tree = shutil.copytree(ROOT, scratch / "tree", ignore=shutil.ignore_patterns(".git", "gpu-kit"))
    cache = {"TORCH_ARCH_GUARD_CACHE": str(scratch / "cache")}
    run(python, tree / "dev", "gpu", "--prepare", env=cache, check=True)
    assert sum(path.stat().st_size for path in (tree / "gpu-kit").rglob("*")) < 60e6
    variables = [f"PATH={nvcc.parent}:/usr/bin:/bin", f"HOME={scratch}", "CUDA_VISIBLE_DEVICES="]

    def offline(*options):
        command = ["unshare", "-rn", "env", "-i", *variables, python, "dev", "gpu", *options]
        code = run(*command, cwd=tree, timeout=3600).returncode
        return code, (tree / "gpu-report.md").read_text()

    return offline


def test_the_rehearsal_passes_and_says_what_it_left_out(rehearse):
    code, report = rehearse()
    print(report)
    assert (code, "FAILED" in report) == (0, False)
    assert "**not run** launches" in report
    assert "relocatable code with LTO: `check` says jit" in report
    assert "`init --stable-abi` passes its tests" in report
    assert "torchvision not installed" in report


@pytest.mark.parametrize("name", BROKEN_RULES)
def test_a_broken_rule_fails_it(rehearse, scratch, name):
    part, file, old, new = BROKEN_RULES[name]
    path = scratch / "tree/src/runtime" / file
    sound = path.read_text()
    assert sound.count(old) == 1
    path.write_text(sound.replace(old, new))
    try:
        code, report = rehearse("--only", part)
    finally:
        path.write_text(sound)
    print(report)
    assert (code, "**FAILED**" in report, "runs to its end" in report) == (1, True, False)
