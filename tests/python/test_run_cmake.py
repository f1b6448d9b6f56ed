"""`run` around the CMake build of a project that never adopted us."""

import os
import shutil

import pytest
from foreign_projects import copy_project, module_in
from harness import CMAKE, PREFIX, cli_json, cuobjdump, run
from users import simulated, summary


def build(user, folder, gpu, *options, **env):
    script = f'{CMAKE} -S . -B build -DPython_EXECUTABLE="$0" "$@" && {CMAKE} --build build'
    command = ("sh", "-c", script, user.python, *options)
    return user.run(*command, env=simulated(gpu, **env), cwd=folder, check=True)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_targets_in_a_subfolder(user, generator, tmp_path):
    folder = copy_project(tmp_path / "a project")
    (tmp_path / "theirs.cmake").write_text('message(STATUS "Their toolchain")\n')
    done = build(
        user,
        folder,
        "RTX 5090",
        "-G",
        generator,
        CMAKE_TOOLCHAIN_FILE=str(tmp_path / "theirs.cmake"),
    )
    assert "Asked: (12, 0) " in done.stdout and "Their toolchain" in done.stdout
    assert summary(done).startswith("torch-arch-guard: built 1 module\n  ops: 12.0+PTX, runs on")
    built = folder / "build/ops"
    assert cuobjdump(module_in(built)) == {"sm_120", "compute_120"}
    assert cuobjdump(built / "libbystander.so") == {"sm_75"}
    assert str(PREFIX) not in next(folder.glob("build/CMakeFiles/*/CMakeSystem.cmake")).read_text()
    code = "import torch, ops; print(ops.standard)"
    assert user.plainly(user.python, "-c", code, cwd=built).stdout == "20\n"
    done = user.plainly(user.python, "-c", code, env=simulated("T4"), cwd=built)
    assert "ImportError: ops has no GPU code" in done.stderr

    build(user, folder, "A100")
    assert cuobjdump(module_in(built)) == {"sm_80", "compute_80"}


def test_a_folder_in_which_a_plain_configure_failed(user, tmp_path):
    folder = copy_project(tmp_path / "p")
    assert user.plainly(CMAKE, "-S.", "-Bbuild", "-GNinja", cwd=folder).returncode == 1
    done = build(user, folder, "H100", "-DSTEER=ON")
    assert "ops: 7.5 9.0a, runs on H100" in summary(done) and "steers nvcc itself" in summary(done)
    (file,) = cli_json("inspect", module_in(folder / "build/ops"))["files"]
    assert file["manifest"]["sass"] == ["sm_75", "sm_90a"]


def test_a_project_without_torch_is_left_alone(user, tmp_path):
    folder = copy_project(tmp_path / "p")
    (folder / "ops/CMakeLists.txt").unlink()
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 80-real)\n"
        "project(other CUDA)\nadd_library(other SHARED kernel.cu)\n"
    )
    done = build(user, folder, "RTX 5090", "-GNinja")
    assert summary(done) == "" and cuobjdump(folder / "build/libother.so") == {"sm_80"}


@pytest.mark.parametrize("gpu", ["RTX 5090", "GT 730"])
def test_a_project_whose_use_of_torch_is_turned_off(user, gpu, tmp_path):
    (tmp_path / "kernel.cu").touch()
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 75 80)\nproject(p C)\n"
        "if(WITH_TORCH)\nfind_package(Torch)\nendif()\n"
        'message(STATUS "Archs: ${CMAKE_CUDA_ARCHITECTURES}")\n'
    )
    done = build(user, tmp_path, gpu)
    assert "Archs: 75;80\n" in done.stdout and summary(done) == ""


def test_it_stops_where_torch_cannot_serve_the_gpu(user, tmp_path):
    folder = copy_project(tmp_path / "p")
    done = user.run(CMAKE, "-Bbuild", env=simulated("GT 730"), cwd=folder)
    assert done.returncode == 1 and "libtorch 2.16.0+cu132" in summary(done)


def test_a_projects_own_libtorch_and_toolchain_file_are_used(user, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/TorchConfig.cmake").write_text('message(STATUS "Their torch")\n')
    (tmp_path / "theirs.cmake").write_text('message(STATUS "Their toolchain")\n')
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\n"
        'set(CMAKE_TOOLCHAIN_FILE "${CMAKE_SOURCE_DIR}/theirs.cmake" CACHE STRING "")\n'
        'project(p C)\nlist(APPEND CMAKE_PREFIX_PATH "${CMAKE_SOURCE_DIR}/own")\n'
        "find_package(Torch)\n"
    )
    done = build(user, tmp_path, "RTX 5090")
    assert "Their torch" in done.stdout and "Their toolchain" in done.stdout


def test_a_wrapper_that_looks_for_another_cmake(user, tmp_path):
    """As pyenv's does."""
    (tmp_path / "cmake").write_text(
        '#!/bin/sh\nPATH=$(echo "$PATH" | sed "s|${0%/*}:||") exec cmake "$@"\n'
    )
    (tmp_path / "cmake").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "cmake version" in user.run("cmake", "--version", env=env, timeout=60).stdout


BY_PATH = {
    "the command": lambda cmake, words: (cmake, *words),
    "python": lambda cmake, words: (
        "python",
        "-c",
        "import subprocess, sys; subprocess.check_call(sys.argv[1:])",
        cmake,
        *words,
    ),
    "python, from its folder": lambda cmake, words: (
        "python",
        "-c",
        "import os, subprocess, sys; subprocess.check_call([os.path.relpath(sys.argv[1], '/usr'),"
        " '-S', os.getcwd(), *sys.argv[2:], '-B', os.path.abspath('build')], cwd='/usr')",
        cmake,
        *words,
    ),
    "a shell": lambda cmake, words: ("sh", "-c", '"$0" "$@"', cmake, *words),
}


@pytest.mark.parametrize("caller", BY_PATH)
@pytest.mark.parametrize("folder_is", ["new", "configured", "given a toolchain"])
def test_a_cmake_that_is_called_by_its_path(user, caller, folder_is, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p C)\ninclude(CheckIncludeFile)\n"
        "unset(FOUND CACHE)\ncheck_include_file(stdio.h FOUND)\n"
        'message(STATUS "Found: ${FOUND}, kept: ${KEPT}")\n'
    )
    cmake, words = shutil.which(CMAKE), ["-Bbuild", "-DKEPT=1"]
    if folder_is == "configured":
        user.plainly(cmake, *words, cwd=tmp_path, check=True)
        words.pop()
    elif folder_is == "given a toolchain":
        (tmp_path / "theirs.cmake").touch()
        words.append(f"-DCMAKE_TOOLCHAIN_FILE={tmp_path / 'theirs.cmake'}")
    done = user.run(*BY_PATH[caller](cmake, words), cwd=tmp_path, check=True)
    assert "Found: 1, kept: 1" in done.stdout
    was_reached = (tmp_path / "build/CMakeFiles/TorchArchGuard/door.cmake").exists()
    assert was_reached == (caller != "a shell" or folder_is == "new")
    assert "Found: 1, kept: 1" in user.plainly(cmake, "-Bbuild", cwd=tmp_path).stdout


def with_an_extension(folder, kernel="kernel.cu"):
    (folder / kernel).parent.mkdir(parents=True, exist_ok=True)
    (folder / kernel).touch()
    (folder / "ops.c").touch()
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nadd_library(ops MODULE ops.c)\n"
        "target_link_libraries(ops /nowhere/libtorch.so)\n"
    )


@pytest.mark.parametrize("switch, for_cpu", [("USE_CUDA", "0"), ("MY_ONLY_CPU", "Yes")])
def test_a_switch_of_the_setup_py_above_asks_for_the_cpu(user, switch, for_cpu, tmp_path):
    with_an_extension(tmp_path)
    (tmp_path / "setup.py").write_text(
        f"import os, subprocess\nfrom setuptools import setup\nos.getenv('{switch}')\n"
        f"subprocess.check_call(['{CMAKE}', '-B', 'build', '--fresh'])\n"
    )
    for value, is_stopped in (("", True), (for_cpu, False)):
        env = simulated("8.6", TORCH_ARCH_GUARD_TOOLKITS=str(tmp_path), **{switch: value})
        done = user.run(user.python, "setup.py", "build", env=env, cwd=tmp_path)
        assert (done.returncode != 0) == is_stopped, done.stderr
        assert ("To build for the CPU alone: FORCE_CUDA=0" in summary(done)) == is_stopped


@pytest.mark.parametrize(
    "kernel", [".git/k.cu", "env/share/k.cu", "CMakeFiles/id.cu", "lib/site-packages/k.cu"]
)
def test_kernels_that_are_not_the_projects_stop_nothing(user, kernel, tmp_path):
    with_an_extension(tmp_path, kernel)
    (tmp_path / "env/conda-meta").mkdir(parents=True)
    env = simulated("8.6", TORCH_ARCH_GUARD_TOOLKITS=str(tmp_path))
    done = user.run(CMAKE, "-Bbuild", env=env, cwd=tmp_path, check=True)
    assert "is built as it would be without run" in summary(done)


def test_native_becomes_an_arch_that_nvcc_knows(user, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nset(Torch_USED ON)\n"
        "set(CMAKE_CUDA_ARCHITECTURES native)\n"
        'message(STATUS "Archs: ${CMAKE_CUDA_ARCHITECTURES}")\n'
    )
    done = user.run(CMAKE, "-Bbuild", env=simulated("12.9"), cwd=tmp_path, check=True)
    assert "Archs: 121\n" in done.stdout


def test_any_word_for_off_asks_for_a_build_without_run(user, tmp_path):
    with_an_extension(tmp_path)
    for value, is_stopped in (("1", True), ("off", False)):
        env = simulated("8.6", TORCH_ARCH_GUARD_TOOLKITS=str(tmp_path), FORCE_CUDA=value)
        done = user.run(CMAKE, "-B", value, env=env, cwd=tmp_path)
        assert (done.returncode != 0) == is_stopped, done.stderr


def test_torch_is_known_however_a_link_names_it(tmp_path):
    torchs = ["torch", "-ltorch", "-l:libtorch.so", "-lm -ltorch -ldl", "/lib/libtorch.so"]
    torchs += ["libtorch.so", "/lib/libtorch.a", "-pthread -ltorch"]
    torchs += ["-Wl,-z,defs -ltorch", "-L/x /x/libtorch.so", "m -ltorch", "/a -lb/libtorch.so"]
    others = ["-ltorchvision", "mytorch", "-L/torch -lm", "-L/opt/libtorch -lm"]
    package = PREFIX / "lib/cmake/TorchArchGuard"
    text = f"""cmake_minimum_required(VERSION 3.24)
project(links CXX)
find_package(TorchArchGuard REQUIRED PATHS {package})
include({package}/run/targets.cmake)
"""
    for number, link in enumerate(torchs + others):
        text += f"""add_library(t{number} MODULE empty.cpp)
target_link_libraries(t{number} "{link}")
_tag_is_torch_extension(found t{number})
message("${{found}}")
"""
    (tmp_path / "CMakeLists.txt").write_text(text)
    (tmp_path / "empty.cpp").touch()
    done = run(CMAKE, "-Bbuild", cwd=tmp_path, check=True)
    assert done.stderr.split() == ["true"] * len(torchs) + ["false"] * len(others)
