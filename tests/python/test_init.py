"""These tests cover the files that `init` writes. test_readme.py builds and imports them."""

import json
import resource
import shutil

import pytest
import tomllib
from harness import CLI, cli, run


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_it_writes_a_project_of_that_name_even_from_a_lone_copy_of_the_program(tmp_path):
    program = shutil.copy(CLI, tmp_path)
    libraries = {"LD_LIBRARY_PATH": str(CLI.parents[1] / "lib/torch-arch-guard")}
    answer = json.loads(run(program, "init", "Ops2", "--json", cwd=tmp_path, env=libraries).stdout)
    files = contents(tmp_path / "Ops2")
    assert sorted(files) == sorted(tmp_path / name for name in answer["files"])
    assert not any(b"@name@" in text for text in files.values())
    assert (
        tomllib.loads((tmp_path / "Ops2/pyproject.toml").read_text())["project"]["name"] == "Ops2"
    )
    assert b"--strict" in files[tmp_path / "Ops2/.github/workflows/release.yml"]

    done = run(program, "--cmake-dir", env=libraries)
    assert (done.returncode, "has no CMake package beside it" in done.stderr) == (2, True)


def test_the_stable_project_has_the_same_files_but_one(tmp_path):
    def files(name, *options):
        written = json.loads(cli("init", name, *options, "--json", cwd=tmp_path).stdout)["files"]
        return {path.replace(name, "NAME") for path in written}

    assert files("tied") ^ files("free", "--stable-abi") == {"NAME/torch_requirement.py"}
    assert not any(b"@old" in text for text in contents(tmp_path / "free").values())


@pytest.mark.parametrize("taken", ["ops/tests/test_saxpy.py", "ops/src", "ops"])
@pytest.mark.parametrize("dangling_link", [False, True])
def test_it_writes_nothing_if_anything_is_in_the_way(tmp_path, taken, dangling_link):
    path = tmp_path / taken
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(tmp_path / "target") if dangling_link else path.write_text("mine")
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    done = cli("init", "ops", cwd=tmp_path)
    assert (done.returncode, f'"{taken}" exists already' in done.stderr) == (2, True)
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


@pytest.mark.parametrize("mine", [[], ["ops"], ["ops", "ops/csrc", "ops/tests"]])
@pytest.mark.parametrize("largest_file", [0, 1024])
def test_a_failure_removes_what_it_made_and_no_more(tmp_path, mine, largest_file):
    for directory in mine:
        (tmp_path / directory).mkdir()
    if len(mine) > 1:
        (tmp_path / "ops/notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    done = cli("init", "ops", cwd=tmp_path, preexec_fn=limit)
    assert (done.returncode, "cannot be written: File too large.\nFix: " in done.stderr) == (
        2,
        True,
    )
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before


def test_other_files_in_the_directory_stay(tmp_path):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops/notes.txt").write_text("mine")
    assert cli("init", "ops", cwd=tmp_path).returncode == 0
    assert (tmp_path / "ops/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("my-ops", "my_ops"),
        ("my ops", "my_ops"),
        ("../ops", "ops"),
        ("ops/", "ops"),
        ("3d", "my_3d"),
        ("_ops", "ops"),
        ("", "my_ops"),
        ("é", "my_ops"),
        ('a";$(b)', "a____b"),
        ("class", "my_class"),
        ("test", "my_test"),
        ("torch", "my_torch"),
    ],
)
def test_a_name_that_cannot_be_a_package_is_refused(tmp_path, name, suggestion):
    done = cli("init", name, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert done.stderr.endswith(f"\nFix: torch-arch-guard init {suggestion}\n")
