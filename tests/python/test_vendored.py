"""This file tests vendoring with FetchContent. test_configure.py tests add_subdirectory."""

import json
import re
import tarfile

import pytest
from harness import CMAKE, ROOT, Project, cuobjdump, fake_driver, run

pytestmark = pytest.mark.compiler


def test_fetch_content_guards_and_leaves_the_parent_as_it_was(tmp_path):
    # Without tools/ and tests/, nothing could be downloaded or tested.
    archive = tmp_path / "package.tar"
    with tarfile.open(archive, "w") as tar:
        for name in ("CMakeLists.txt", "cmake", "src", "templates"):
            tar.add(ROOT / name, f"package/{name}")
    build = tmp_path / "build"
    options = [f"-DARCHIVE={archive}", "-DCMAKE_PREFIX_PATH=", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    project = Project("vendored", build, *options)
    # CXX has two words, like "ccache g++".
    refusal = project.refusal("-DIN_FUNCTION=ON", env={"CXX": "env c++"})
    assert "Fix: put find_package(TorchArchGuard REQUIRED)" in refusal

    project.configure("-UIN_FUNCTION")
    project.build()
    assert cuobjdump(project.file("plain")) == {"sm_80", "sm_90"}
    assert project.import_("plain", fake_driver("7.5"))[0] == "error"

    # Without optimisation, even std::move is a function that is called.
    (helper,) = build.rglob("torch-arch-guard-configure")
    symbols = run("nm", helper, check=True).stdout
    assert " main\n" in symbols
    assert " _ZSt4moveI" not in symbols

    cache = (build / "CMakeCache.txt").read_text()
    options = re.findall(r"(?m)^(\w+):(?:BOOL|STRING|PATH|FILEPATH)=", cache)
    assert [name for name in options if not re.match("CMAKE_|FETCHCONTENT_|.*_DIR$", name)] == []
    assert "CMAKE_PROJECT_VERSION:STATIC=0" not in cache
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    commands = json.loads((build / "compile_commands.json").read_text())
    (bystander,) = [entry["command"] for entry in commands if "bystander" in entry["file"]]
    assert [word for word in bystander.split() if word.startswith("-")] == ["-o", "-c"]
    assert "Total Tests: 0" in run("ctest", "-N", cwd=build).stdout
    run(CMAKE, "--install", build, "--prefix", tmp_path / "installed", check=True)
    assert not (tmp_path / "installed").exists()
