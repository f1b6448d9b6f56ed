"""These tests check that `run` does not affect a command that builds nothing with torch.

The command must give the same output, exit code and files as it does without `run`.
"""

import os
import re
import shutil
import sys
import tarfile
import zipfile

import pytest
from harness import CLI, CMAKE, run
from terminal import CTRL_C, CTRL_Z, Terminal
from users import UV, simulated

START = "cmake_minimum_required(VERSION 3.18)\n"
REPORT = 'message(STATUS "got=${GOT} toolchain=${CMAKE_TOOLCHAIN_FILE} path=$ENV{PATH}")\n'
OWN = 'set(GOT yes CACHE INTERNAL "")\n'


def cmake_project(before="", languages="NONE", after=""):
    return {
        "s/CMakeLists.txt": f"{START}{before}\nproject(p {languages})\n{after}\n{REPORT}",
        "s/own.cmake": OWN,
    }


def at_top(files):
    return {name.removeprefix("s/"): text for name, text in files.items()}


PRESETS = """{"version": 6,
"configurePresets": [{"name": "a", "binaryDir": "out", "toolchainFile": "own.cmake"}],
"buildPresets": [{"name": "a", "configurePreset": "a"}],
"workflowPresets": [{"name": "a", "steps": [{"type": "configure", "name": "a"}]}]}"""
EXTERNAL = """include(ExternalProject)
ExternalProject_Add(dep SOURCE_DIR ${CMAKE_SOURCE_DIR}/dep INSTALL_COMMAND ""
  CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE})"""
OPTIONAL_TORCH = """option(WITH_TORCH "" OFF)
set(CMAKE_CUDA_ARCHITECTURES 35 native)
if(WITH_TORCH)
  find_package(Torch REQUIRED)
endif()
# find_package(Torch REQUIRED)
message(STATUS "${CMAKE_CUDA_ARCHITECTURES} $ENV{TORCH_CUDA_ARCH_LIST} ${CMAKE_CUDA_COMPILER}")"""
SETUP = """import os
from setuptools import setup
if os.getenv("WITH_TORCH"):
    import torch
print(os.getenv("USE_CUDA") == "1", [os.getenv(name) for name in ("CUDA_HOME", "PATH", "CXX")])
setup(name="plain", version="1", py_modules=[])
"""
# This build backend logs each build, so that a missed cache shows as a difference.
BACKEND = """import os, shutil
def build_wheel(directory, config_settings=None, metadata_directory=None):
    with open(os.environ["BUILD_LOG"], "a") as log:
        log.write("built\\n")
    return os.path.basename(shutil.copy("tiny-1.0-py3-none-any.whl", directory))
"""
PIP = "python -m pip --python e/bin/python --disable-pip-version-check --cache-dir cache"
VENV = "python -m venv --without-pip e"
UV_PIP = "uv pip install -p e --no-index -f index"

# Each entry has the files to create, and a command: an argv list or a shell script. In a script of
# the form "BEFORE x AFTER y", x prepares the directory and only y runs under `run`.
COMMANDS = {
    "cmake": (cmake_project(languages="C"), ["cmake", "-S", "s", "-B", "out"]),
    "cmake by its path": (cmake_project(), [shutil.which(CMAKE), "-Ss", "-Bout"]),
    "cmake with a toolchain file": (
        cmake_project(),
        ["cmake", "-Ss", "-Bout", "--toolchain", "own.cmake"],
    ),
    "cmake with the user's toolchain variable": (
        cmake_project(),
        'CMAKE_TOOLCHAIN_FILE="$PWD/s/own.cmake" cmake -Ss -Bout',
    ),
    "cmake with a script's default toolchain": (
        cmake_project(),
        'cmake -Ss -Bout -DCMAKE_TOOLCHAIN_FILE="${CMAKE_TOOLCHAIN_FILE:-$PWD/s/own.cmake}"',
    ),
    "cmake with the project's default toolchain": (
        cmake_project('set(CMAKE_TOOLCHAIN_FILE ${CMAKE_SOURCE_DIR}/own.cmake CACHE PATH "")'),
        '"$(command -v cmake)" -Ss -Bout',
    ),
    "cmake with its own top-level include": (
        cmake_project('set(CMAKE_PROJECT_TOP_LEVEL_INCLUDES own.cmake CACHE STRING "")'),
        ["cmake", "-Ss", "-Bout"],
    ),
    "cmake with presets": (
        {**at_top(cmake_project()), "CMakePresets.json": PRESETS},
        "cmake --preset a && cmake --build --preset a && cmake --workflow --preset a",
    ),
    "cmake with ExternalProject": (
        {**cmake_project(after=EXTERNAL), "s/dep/CMakeLists.txt": START + "project(dep C)\n"},
        "cmake -Ss -Bout && cmake --build out -j1",
    ),
    "cmake --build after an edit": (
        cmake_project(languages="C"),
        "BEFORE cmake -Ss -Bout -GNinja && sleep 0.1 && echo 'include(CheckIncludeFile)\n"
        "check_include_file(stdio.h HAVE)' >> s/CMakeLists.txt AFTER cmake --build out",
    ),
    "cmake with torch turned off": (
        {**at_top(cmake_project(after=OPTIONAL_TORCH)), "kernel.cu": ""},
        ["cmake", "-Bout"],
    ),
    # CMake records each file that a search has read, and this search reads one of `run`'s files.
    "cmake that finds no optional torch": (
        cmake_project(after='find_package(Torch QUIET)\nmessage(STATUS "${Torch_FOUND}")'),
        "cmake -Ss -Bout && rm out/CMakeFiles/CMakeConfigureLog.yaml out/CMakeFiles/Makefile.cmake",
    ),
    "cmake from Python": (
        cmake_project(after='message(FATAL_ERROR "no")'),
        ["python", "-c", "import subprocess; subprocess.run(['cmake', '-Ss', '-Bo'], check=True)"],
    ),
    "a script's own Torch_ROOT": ({}, 'echo "${Torch_ROOT:-mine}"'),
    "the tools that a script finds": (
        cmake_project(),
        "command -v cmake uv; echo $PATH; env | grep -E '^(UV|PIP|CMAKE|CUDA|FORCE|LC)_' | sort",
    ),
    "uv": ({}, f"{VENV} && {UV_PIP} tiny && {UV_PIP} --reinstall tiny && e/bin/python -m tiny"),
    "uv with symlinks": (
        {},
        f"BEFORE {VENV} AFTER {UV_PIP} --link-mode symlink tiny && e/bin/python -m tiny",
    ),
    "uv with symlinks in uv.toml": (
        {"uv.toml": 'link-mode = "symlink"\n'},
        f"BEFORE {VENV} && {UV_PIP} tiny AFTER {UV_PIP} --reinstall tiny && e/bin/python -m tiny",
    ),
    "uv offline": (
        {"uv.toml": "offline = true\n"},
        f"BEFORE {VENV} && {UV_PIP} tiny && uv pip uninstall -p e tiny AFTER {UV_PIP} tiny",
    ),
    "uv run": (
        {},
        ["uv", "run", "--no-project", "--no-index", "-f", "index", "--with=tiny", "true"],
    ),
    "pip with a cached wheel": (
        {},
        f"BEFORE {VENV} && {PIP} install --no-index -f index tiny && {PIP} uninstall -y tiny "
        f"AFTER {PIP} install --no-index -f index tiny",
    ),
    "pip that fails": ({}, f"{VENV} && {PIP} install --no-index missing"),
    "setup.py that does not import torch": (
        {"setup.py": SETUP, "kernel.cu": ""},
        ["python", "setup.py", "build"],
    ),
    "a program with a module named like a standard one": (
        {"ast.py": "X = 1\n", "main.py": "import ast\nprint(ast.X)\n"},
        ["python", "main.py", "build"],
    ),
    "a deprecated module of Python's": ({}, "python -c 'import audioop' || true"),
    "env with an option's value": ({}, ["env", "-u", "cmake", "echo", "hello"]),
    "timeout that expires": ({}, ["timeout", "0.2", "sleep", "30"]),
    "timeout that kills": ({}, ["timeout", "-s", "KILL", "0.2", "sleep", "30"]),
    "timeout that does not": ({}, ["timeout", "30", "sh", "-c", "echo a > f; echo b >&2; exit 3"]),
    "make": ({"Makefile": "all:\n\techo a > f\n\tfalse\n"}, ["make"]),
    "a pipeline that ends early": ({}, "yes | head -n 1; grep -E 'Sig(Blk|Ign)' /proc/self/status"),
    "open files": ({}, ["ls", "/proc/self/fd"]),
    "a missing program in Python": (
        {},
        ["python", "-c", "import subprocess as s; s.run(['nope'])"],
    ),
    "a missing library in Python": ({}, ["python", "-c", "import ctypes; ctypes.CDLL('./no.so')"]),
    "a damaged module in Python": ({"bad.so": "text"}, ["python", "-c", "import bad"]),
}

# This pattern matches what differs between any two runs: times, and the names of temporary files.
_RANDOM = re.compile(
    r"\d+(\.\d+)? ?m?s\b|cmTC_\w+|TryCompile-\w+|cc\w{6}\.\w+|\.tmp\w+|pip-[\w-]+|\d{6,}"
)


def make_index(directory):
    directory.mkdir()
    wheel = directory.parent / "tiny-1.0-py3-none-any.whl"
    metadata = "Metadata-Version: 2.2\nName: tiny\nVersion: 1.0\n"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny.py", "print('tiny')\n")
        archive.writestr("tiny-1.0.dist-info/METADATA", metadata)
        archive.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("tiny-1.0.dist-info/RECORD", "")
    source = directory.parent / "tiny-1.0"
    source.mkdir()
    wheel.rename(source / wheel.name)
    (source / "PKG-INFO").write_text(metadata)
    (source / "backend.py").write_text(BACKEND)
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    with tarfile.open(directory / "tiny-1.0.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    make_index(directory := tmp_path_factory.mktemp("packages") / "index")
    return directory


def files_in(directory):
    """Returns {name: text} for the files. The text is None if it may hold a time or a hash."""
    found = {}
    for path in directory.rglob("*"):
        name = _RANDOM.sub("X", path.relative_to(directory).as_posix())
        if name.startswith("cache/"):  # its entries have random names
            found["cached " + path.suffix * (path.suffix in (".whl", ".py"))] = None
        elif path.is_symlink():
            found[name] = path.exists()
        elif path.suffix in (".txt", ".cmake", ".py", ".log", ".make") or "." not in path.name:
            is_stable = path.is_file() and path.name not in ("RECORD", ".ninja_log", ".ninja_deps")
            found[name] = _RANDOM.sub("X", path.read_text("latin-1")) if is_stable else None
        else:
            found[name] = None
    return found


def outcome(prefix, files, command, directory, index):
    shutil.copytree(index, directory / "index")
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    env = simulated(
        "RTX 5090", UV_CACHE_DIR=f"{directory}/cache", BUILD_LOG=f"{directory}/builds.log"
    )
    env["PATH"] = f"{UV.parent}{os.pathsep}{os.environ['PATH']}"
    if isinstance(command, str):
        before, _, script = command.removeprefix("BEFORE").rpartition("AFTER")
        run("sh", "-c", before, env=env, cwd=directory, check=True)
        command = ["sh", "-c", script]
    done = run(*prefix, *command, env=env, cwd=directory)
    output = [_RANDOM.sub("X", text) for text in (done.stdout, done.stderr)]
    result = (done.returncode, *output, files_in(directory))
    shutil.rmtree(directory)
    return result


FAILING = {
    "cmake from Python",
    "pip that fails",
    "make",
    *(name for name in COMMANDS if name.startswith(("timeout", "a missing", "a damaged"))),
}


COMPILING = {"cmake", "cmake with ExternalProject", "cmake --build after an edit"}


def with_marks(name):
    marks = [pytest.mark.compiler] * (name in COMPILING)
    marks += [pytest.mark.installer] * name.startswith(("uv", "pip "))
    return pytest.param(name, marks=marks)


@pytest.mark.parametrize("name", [with_marks(name) for name in COMMANDS])
def test_a_command_is_unchanged(name, index, tmp_path):
    plain = outcome((), *COMMANDS[name], tmp_path / "work", index)
    assert (plain[0] != 0) == (name in FAILING), plain[:3]
    assert outcome((CLI, "run", "--"), *COMMANDS[name], tmp_path / "work", index) == plain


ASKS = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
if "late" in sys.argv:
    os.setpgrp()
while True:
    print("ready", flush=True)
    print("got", input(), os.tcgetpgrp(0) == os.getpgrp(), flush=True)
"""


def converse(prefix, command, directory):
    """Types a line, Ctrl-Z, `fg`, another line and Ctrl-C, and returns what the terminal showed."""
    with Terminal(directory, PYTHON=sys.executable) as terminal:
        terminal.type(f"{prefix} {command}\n")
        terminal.expect("ready\n")
        terminal.type("one\n")
        shown = [terminal.expect("ready\n")]
        terminal.suspend()
        shown.append("Stopped" in terminal.expect("prompt> "))
        shown.append(terminal.command("echo $?"))
        terminal.type("fg > /dev/null\ntwo\n")
        shown.append(terminal.expect("ready\n"))
        terminal.type(CTRL_C)
        terminal.expect("prompt> ")
        return [*shown, terminal.command("echo $?; jobs")]


@pytest.mark.parametrize(
    "command",
    [
        "$PYTHON asks.py",
        "$PYTHON asks.py late",
        "timeout --foreground 100 $PYTHON asks.py",
        "timeout 100 $PYTHON asks.py",
        "timeout 100 $PYTHON asks.py | cat",
    ],
)
def test_an_interactive_program_is_unchanged(command, tmp_path):
    (tmp_path / "asks.py").write_text(ASKS)
    plain = converse("", command, tmp_path)
    assert plain == ["got one True\nready\n", True, "148\n", "got two True\nready\n", "130\n"]
    assert converse(f"{CLI} run --", command, tmp_path) == plain


def test_a_pager_after_a_command_with_its_own_group_can_read_the_terminal(tmp_path):
    pager = "(read line; echo $line; read key < /dev/tty; echo key $key)"
    with Terminal(tmp_path) as terminal:
        terminal.type(
            f"{CLI} run -- timeout 100 sh -c 'sleep 0.5; echo page; exec yes' | {pager}\n"
        )
        terminal.expect("page\n")
        terminal.type("q\n")
        assert terminal.expect("prompt> ") == "key q\nprompt> "


def test_ctrl_c_reaches_the_rest_of_the_pipeline(tmp_path):
    command = "timeout 100 sh -c 'read line; echo $line; exec sleep 100'"
    with Terminal(tmp_path) as terminal:
        terminal.type(
            f"{CLI} run -- {command} | (read line; echo $line; exec sleep 100)\nstarted\n"
        )
        terminal.expect("started\n")
        terminal.type(CTRL_C)
        terminal.expect("prompt> ")
        assert terminal.command("echo $?") == "130\n"


def test_a_shell_under_run_controls_its_own_jobs(tmp_path):
    with Terminal(tmp_path) as terminal:
        terminal.type(f"PS1='inner> ' {CLI} run -- bash --norc --noediting\n")
        terminal.expect("inner> ")
        terminal.type("sh -c 'echo started; exec sleep 100'\n")
        terminal.expect("started\n")
        terminal.type(CTRL_Z)
        assert "Stopped" in terminal.expect("inner> ")
        terminal.type("kill -KILL %1; disown -a; exit 5\n")
        terminal.expect("prompt> ")
        assert terminal.command("echo $?") == "5\n"
