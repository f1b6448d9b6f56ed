"""These tests cover `run` around the CMake build of an unmodified project."""

import os
import shlex
import shutil

import pytest
from harness import CLI, CMAKE, PREFIX, SITE, cli_json, cuobjdump, run
from unmodified_projects import copy_project, module_in
from users import simulated, summary


def build(user, directory, gpu, *options, **env):
    script = f'{CMAKE} -S . -B build -DPython_EXECUTABLE="$0" "$@" && {CMAKE} --build build'
    command = ("sh", "-c", script, user.python, *options)
    return user.run(*command, env=simulated(gpu, **env), cwd=directory, check=True)


@pytest.mark.compiler
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_targets_in_a_subdirectory(user, generator, tmp_path):
    directory = copy_project(tmp_path / "a project")
    (tmp_path / "own_toolchain.cmake").write_text('message(STATUS "Their toolchain")\n')
    done = build(
        user,
        directory,
        "RTX 5090",
        "-G",
        generator,
        CMAKE_TOOLCHAIN_FILE=str(tmp_path / "own_toolchain.cmake"),
    )
    assert "Asked: (12, 0) " in done.stdout and "Their toolchain" in done.stdout
    assert summary(done).startswith("torch-arch-guard: built 1 module\n  ops: 12.0+PTX, runs on")
    built = directory / "build/ops"
    assert cuobjdump(module_in(built)) == {"sm_120", "compute_120"}
    assert cuobjdump(built / "libbystander.so") == {"sm_75"}
    for file in (
        *directory.glob("build/CMakeFiles/*/CMakeSystem.cmake"),
        directory / "build/CMakeCache.txt",
    ):
        assert str(PREFIX) not in file.read_text()
    code = "import torch, ops; print(ops.standard)"
    assert user.run_directly(user.python, "-c", code, cwd=built).stdout == "20\n"
    done = user.run_directly(user.python, "-c", code, env=simulated("T4"), cwd=built)
    assert "ImportError: ops has no GPU code" in done.stderr

    (directory / "CMakeLists.txt").touch()  # The build tool will configure again by itself.
    tool = "ninja" if generator == "Ninja" else "make"
    user.run(tool, env=simulated("A100"), cwd=directory / "build", check=True)
    assert cuobjdump(module_in(built)) == {"sm_80", "compute_80"}


@pytest.mark.compiler
def test_a_directory_in_which_a_plain_configure_failed(user, tmp_path):
    directory = copy_project(tmp_path / "p")
    assert user.run_directly(CMAKE, "-S.", "-Bbuild", "-GNinja", cwd=directory).returncode == 1
    done = build(user, directory, "H100", "-DSTEER=ON")
    assert "ops: 7.5 9.0a, runs on H100" in summary(done) and "flags in its own way" in summary(
        done
    )
    (file,) = cli_json("inspect", module_in(directory / "build/ops"))["files"]
    assert file["manifest"]["sass"] == ["sm_75", "sm_90a"]


@pytest.mark.compiler
def test_a_project_without_torch_is_left_alone(user, tmp_path):
    directory = copy_project(tmp_path / "p")
    (directory / "ops/CMakeLists.txt").unlink()
    (directory / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 80-real)\n"
        "project(other CUDA)\nadd_library(other SHARED kernel.cu)\n"
    )
    done = build(user, directory, "RTX 5090", "-GNinja")
    assert summary(done) == "" and cuobjdump(directory / "build/libother.so") == {"sm_80"}


@pytest.mark.compiler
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


@pytest.mark.compiler
def test_it_stops_where_torch_does_not_support_the_gpu(user, tmp_path):
    directory = copy_project(tmp_path / "p")
    done = user.run(CMAKE, "-Bbuild", env=simulated("GT 730"), cwd=directory)
    assert done.returncode == 1 and "libtorch 2.16.0+cu132" in summary(done)


@pytest.mark.compiler
def test_a_projects_own_libtorch_and_toolchain_file_are_used(user, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/TorchConfig.cmake").write_text('message(STATUS "Their torch")\n')
    (tmp_path / "own_toolchain.cmake").write_text('message(STATUS "Their toolchain")\n')
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\n"
        'set(CMAKE_TOOLCHAIN_FILE "${CMAKE_SOURCE_DIR}/own_toolchain.cmake" CACHE STRING "")\n'
        'project(p C)\nlist(APPEND CMAKE_PREFIX_PATH "${CMAKE_SOURCE_DIR}/own")\n'
        "find_package(Torch REQUIRED)\n"
    )
    done = build(user, tmp_path, "RTX 5090")
    assert "Their torch" in done.stdout and "Their toolchain" in done.stdout


def test_a_wrapper_that_looks_for_another_cmake(user, tmp_path):
    """pyenv's wrapper does this: it removes itself from PATH, and searches again."""
    (tmp_path / "cmake").write_text(
        '#!/bin/sh\nPATH=$(echo "$PATH" | sed "s|${0%/*}:||") exec cmake "$@"\n'
    )
    (tmp_path / "cmake").chmod(0o755)
    (tmp_path / "CMakeLists.txt").write_text("find_package(Torch REQUIRED)\n")
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = user.run(
        "sh", "-c", "command -v cmake; cmake --version", env=env, cwd=tmp_path, timeout=60
    )
    assert done.stdout.startswith(f"{PREFIX}/") and "cmake version" in done.stdout


BY_PATH = {
    "the command": lambda cmake, arguments: (cmake, *arguments),
    "python": lambda cmake, arguments: (
        "python",
        "-c",
        "import subprocess, sys; subprocess.check_call(sys.argv[1:])",
        cmake,
        *arguments,
    ),
    "python, from its directory": lambda cmake, arguments: (
        "python",
        "-c",
        "import os, subprocess, sys; subprocess.check_call([os.path.relpath(sys.argv[1], '/usr'),"
        " '-S', os.getcwd(), *sys.argv[2:], '-B', os.path.abspath('build')], cwd='/usr')",
        cmake,
        *arguments,
    ),
    "a shell": lambda cmake, arguments: ("sh", "-c", '"$0" "$@"', cmake, *arguments),
}


def with_a_torch_package(directory, before="", find="find_package(Torch REQUIRED PATHS own)"):
    """Writes a project with a fake Torch package, which prints the arch list that `run` sets."""
    package = directory / "own/share/cmake/Torch"
    package.mkdir(parents=True)
    for name in ("lib", "include", "version.py"):
        (directory / "own" / name).symlink_to(SITE / "torch" / name)
    (package / "TorchConfig.cmake").write_text(
        'set(TORCH_INSTALL_PREFIX own)\nmessage(STATUS "List: $ENV{TORCH_CUDA_ARCH_LIST}.")\n'
    )
    (directory / "own.cmake").write_text('message(STATUS "Their include")\n')
    (directory / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18)\n{before}\nproject(p NONE)\n{find}\n"
    )


@pytest.mark.parametrize("caller", BY_PATH)
@pytest.mark.parametrize("directory_is", ["new", "configured"])
def test_a_cmake_that_is_called_by_its_path(user, caller, directory_is, tmp_path):
    with_a_torch_package(tmp_path, find="if(ON)\nfind_package(Torch PATHS own)\nendif()")
    cmake = shutil.which(CMAKE)
    if directory_is == "configured":
        user.run_directly(cmake, "-Bbuild", cwd=tmp_path, check=True)
    command = BY_PATH[caller](cmake, ["-Bbuild"])
    done = user.run(*command, env=simulated("A100"), cwd=tmp_path, check=True)
    if (caller, directory_is) == ("a shell", "configured"):
        assert "List: .\n" in done.stdout and "run did not intercept it" in summary(done)
        fix = shlex.split(summary(done).splitlines()[-1])
        done = user.run_directly(CLI, *fix[1:], env=simulated("A100"), check=True)
    assert "List: 8.0+PTX.\n" in done.stdout and summary(done) == ""
    assert "List: .\n" in user.run_directly(cmake, "-Bbuild", cwd=tmp_path, check=True).stdout


@pytest.mark.parametrize("variable", ["TOP_LEVEL_INCLUDES", "INCLUDE_BEFORE"])
@pytest.mark.parametrize("how", ["variable", "cache entry", "option"])
def test_a_projects_own_includes_stay_in_force(user, variable, how, tmp_path):
    name, file = f"CMAKE_PROJECT_{variable}", tmp_path / "own.cmake"
    lines = {"variable": f"set({name} {file})", "cache entry": f'set({name} {file} CACHE PATH "")'}
    with_a_torch_package(tmp_path, lines.get(how, ""))
    options = [f"-D{name}={file}"] if how == "option" else []
    done = user.run(CMAKE, "-Bbuild", *options, env=simulated("A100"), cwd=tmp_path, check=True)
    assert "Their include" in done.stdout and "List: 8.0+PTX.\n" in done.stdout


@pytest.mark.compiler
def test_torchs_real_package_under_an_option(user, tmp_path):
    directory = copy_project(tmp_path / "p")
    (directory / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p CXX)\noption(WITH_CUDA Kernels OFF)\n"
        "if(WITH_TORCH)\nfind_package(Torch REQUIRED)\n"
        "find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)\n"
        "python_add_library(ops MODULE WITH_SOABI module.cpp $<$<BOOL:${WITH_CUDA}>:kernel.cu>)\n"
        "target_compile_definitions(ops PRIVATE MODULE=ops)\n"
        'target_link_libraries(ops PRIVATE "${TORCH_LIBRARIES}")\nendif()\n'
    )
    options = ("-GNinja", "-DWITH_TORCH=1", f"-DCMAKE_PREFIX_PATH={SITE}/torch/share/cmake")
    configure = (CMAKE, "-Bbuild", *options)
    done = user.run(*configure, env=simulated("A100"), cwd=directory)
    assert done.returncode == 1 and "p has CUDA sources, but was built with no" in summary(done)
    for more in (["-DWITH_CUDA=OFF"], []):  # The build directory remembers the user's choice.
        user.run(*configure, *more, env=simulated("A100"), cwd=directory, check=True)
    done = build(user, directory, "A100", *options, "-DWITH_CUDA=ON")
    assert "ops: 8.0+PTX, runs on A100" in summary(done)


@pytest.mark.compiler
def test_a_wheel_keeps_the_archs_that_torchs_package_discards(user, tmp_path):
    directory = copy_project(tmp_path / "p")
    (directory / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nset(CMAKE_CUDA_ARCHITECTURES 60 75-real 90-real)\n"
        "project(p CXX CUDA)\nfind_package(Torch REQUIRED)\nadd_library(ops MODULE kernel.cu)\n"
        'target_link_libraries(ops PRIVATE "${TORCH_LIBRARIES}")\n'
    )
    (directory / "setup.py").write_text(
        "import os, sys\nsys.exit(os.system('cmake -Bbuild -GNinja && cmake --build build') != 0)\n"
    )
    user.run("python", "setup.py", "bdist_wheel", env=simulated("8.6"), cwd=directory, check=True)
    assert cuobjdump(directory / "build/libops.so") == {"sm_75", "sm_90"}


def test_a_cross_build_is_left_alone(user, tmp_path):
    with_a_torch_package(tmp_path)
    done = user.run(CMAKE, "-Bbuild", "-DCMAKE_SYSTEM_NAME=Linux", cwd=tmp_path, check=True)
    assert "List: .\n" in done.stdout and summary(done).endswith("to cross-compile\n")
    assert user.run("cp", "-r", "build", "copy", cwd=tmp_path).stderr == ""


def with_an_extension(directory, kernel="kernel.cu"):
    (directory / kernel).parent.mkdir(parents=True, exist_ok=True)
    (directory / kernel).touch()
    (directory / "ops.c").touch()
    (directory / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nadd_library(ops MODULE ops.c)\n"
        "target_link_libraries(ops /nowhere/libtorch.so)\n"
    )


@pytest.mark.compiler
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


@pytest.mark.compiler
@pytest.mark.parametrize(
    "kernel", [".git/k.cu", "env/share/k.cu", "CMakeFiles/id.cu", "lib/site-packages/k.cu"]
)
def test_kernels_that_are_not_the_projects_stop_nothing(user, kernel, tmp_path):
    with_an_extension(tmp_path, kernel)
    (tmp_path / "env/conda-meta").mkdir(parents=True)
    env = simulated("8.6", TORCH_ARCH_GUARD_TOOLKITS=str(tmp_path))
    done = user.run(CMAKE, "-Bbuild", env=env, cwd=tmp_path, check=True)
    assert "is built as it would be without run" in summary(done)


@pytest.mark.compiler
def test_native_becomes_an_arch_that_nvcc_knows(user, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(p C)\n"
        'execute_process(COMMAND true -c "import torch")\n'
        "set(CMAKE_CUDA_ARCHITECTURES native)\n"
        'message(STATUS "Archs: ${CMAKE_CUDA_ARCHITECTURES}")\n'
    )
    done = user.run(CMAKE, "-Bbuild", env=simulated("12.9"), cwd=tmp_path, check=True)
    assert "Archs: 121\n" in done.stdout


@pytest.mark.compiler
def test_force_cuda_off_builds_as_without_run(user, tmp_path):
    with_an_extension(tmp_path)
    for value, is_stopped in (("1", True), ("off", False)):
        env = simulated("8.6", TORCH_ARCH_GUARD_TOOLKITS=str(tmp_path), FORCE_CUDA=value)
        done = user.run(CMAKE, "-B", value, env=env, cwd=tmp_path)
        assert (done.returncode != 0) == is_stopped, done.stderr


@pytest.mark.compiler
def test_torch_is_recognised_in_every_form_of_link_item(tmp_path):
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
