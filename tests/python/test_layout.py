"""The directories of src/ keep to their layers, and to what docs/architecture.md says of them."""

import json
import re
import shlex

import pytest
from harness import BUILD, ROOT, run

SOURCES = ROOT / "src"
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


def may_include(directory, header, scratch):
    """Whether the compiler finds the header, given the build's command for the directory."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    words = next(shlex.split(c["command"]) for c in commands if f"/src/{directory}/" in c["file"])
    assert (SOURCES / header).exists()
    (scratch / "probe.cpp").write_text(f'#include "{header}"\n')
    return run(*words[: words.index("-o")], "-M", scratch / "probe.cpp").returncode == 0


@pytest.mark.parametrize(
    "directory, allowed, forbidden",
    [
        ("runtime/arch", "runtime/support/text.hpp", "runtime/verdict/remedy.hpp"),
        ("runtime/hook", "runtime/verdict/remedy.hpp", "common/util/directories.hpp"),
        ("common/arch_plan", "common/util/directories.hpp", "cli/doctor/checks/checks.hpp"),
        ("cli/doctor/checks", "common/arch_plan/nvcc_flags.hpp", "helper/header_pruning/unit.hpp"),
    ],
)
def test_a_wrong_include_fails_the_build(directory, allowed, forbidden, tmp_path):
    assert may_include(directory, allowed, tmp_path)
    assert not may_include(directory, forbidden, tmp_path)


def test_no_include_climbs_out_of_its_directory():
    files = [path for path in SOURCES.rglob("*") if path.suffix in (".cpp", ".hpp", ".inc")]
    assert files
    assert [path for path in files if re.search(r'#include\s*["<]\.\.', path.read_text())] == []


def test_the_architecture_page_lists_every_directory():
    table = ARCHITECTURE.split("## Directories")[1]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    listed = {name.rstrip("/") for cell in cells for name in re.findall("`(.*?)`", cell)}
    directories = [*SOURCES.glob("*"), *SOURCES.glob("[chr]*/*"), *SOURCES.glob("cli/doctor/*")]
    assert listed == {path.relative_to(SOURCES).as_posix() for path in directories if path.is_dir()}


def test_the_architecture_page_names_real_files():
    named = re.findall(r"`((?:src|cmake)/[^`]+)`", ARCHITECTURE)
    assert named
    assert [name for name in named if not list(ROOT.glob(name.rstrip("/")))] == []
