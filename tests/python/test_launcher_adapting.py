"""These tests cover how the compiler launcher adapts a third-party source under `run`.

It raises the C++ standard, and adds the shims for removed APIs.
"""

import pytest
from harness import PREFIX, WHEEL_TOOLKIT
from miniature import Miniature

pytestmark = pytest.mark.compiler

UNDER_RUN = [f"--legacy={PREFIX}/include/torch_arch_guard/legacy", "--if-needed"]
STANDARD = "int main() { return __cplusplus / 100 % 100; }\n"
NOT_CXX20 = 'const char* unit = u8"us";\n'


def make_torch(directory, version="2.16.0"):
    mini = Miniature(directory, version)
    mini.write("site-packages/torch/share/cmake/Torch/TorchConfig.cmake", "CXX_STANDARD 20")
    mini.add_header("ATen/refuses.h", "#if __cplusplus < 202002\n#error C++20 is needed\n#endif")
    mini.add_header("c10/concept.h", "template <class T> concept Any = true;")
    mini.add_header("c10/core/DispatchKey.h", "#define TORCH_CHECK(x) (x)")
    mini.write("site-packages/torch/include/pybind11/pybind11.h", "")
    mini.write("own.h", "#include <torch/extension.h>\n")
    return mini


@pytest.fixture
def mini(tmp_path):
    return make_torch(tmp_path)


@pytest.mark.parametrize(
    ("start", "standard"),
    [
        ("", 17),
        (NOT_CXX20, 17),
        ("#include <pybind11/pybind11.h>\n" + NOT_CXX20, 17),
        ("#if 0\n#include <torch/extension.h>\n#endif\n", 17),
        ("#include <c10/version.h>\n" + NOT_CXX20, 17),
        ("#include <c10/concept.h>\n", 20),
        ("#if __cplusplus < 202002\n#error as Thrust refuses C++14\n#endif\n", 20),
        ("#include <torch/extension.h>\n", 20),
        ('#include "own.h"\n', 20),
    ],
)
@pytest.mark.parametrize(("version", "fast"), [("2.16.0", ""), ("2.16.0", "off"), ("2.99.0", "")])
def test_the_standard_is_raised_only_where_torch_needs_it(tmp_path, version, fast, start, standard):
    mini = make_torch(tmp_path, version)
    more = {"options": UNDER_RUN, "env": {"TORCH_ARCH_GUARD_FAST": fast}}
    assert mini.result("a.cpp", start + STANDARD, "-std=c++17", **more) == standard


def test_a_source_without_torch_fails_as_it_would_without_run(mini):
    source = "template <class T> concept Any = true;\n" + STANDARD
    assert mini.compile("a.cpp", source, "-std=c++17", options=UNDER_RUN).returncode == 1
    assert not any("c++20" in command for command in mini.commands())


def test_torch_is_recognised_through_a_symlink(mini):
    (mini.directory / "linked").symlink_to(mini.torch / "include")
    source = "#include <c10/concept.h>\n" + STANDARD
    assert mini.result("a.cpp", source, "-std=c++17", "-Ilinked", options=UNDER_RUN) == 20


@pytest.mark.parametrize(("start", "flag"), [(NOT_CXX20, "c++17"), ('#include "own.h"\n', "c++20")])
def test_nvccs_standard(mini, start, flag):
    nvcc = WHEEL_TOOLKIT / "bin/nvcc"
    done = mini.compile("a.cu", start, "-std=c++17", options=UNDER_RUN, compiler=nvcc)
    assert done.returncode == 0, done.stderr
    (command,) = mini.commands()
    assert f"-std={flag}" in command


@pytest.mark.parametrize("text", [NOT_CXX20, '#include "own.h"\n'])
def test_the_projects_own_precompiled_header(mini, text):
    done = mini.compile("a.hpp", text, "-std=c++17", "-x", "c++-header", options=UNDER_RUN)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flags", "filter_"),
    [
        (["-fdiagnostics-color=always"], "cat"),
        (["-fdiagnostics-color=always", "-fdiagnostics-urls=always"], "cat"),
        (["-fdiagnostics-format=json"], "cat"),
        (["-fmessage-length=20"], "cat"),
        ([], "sed 's/error/Fehler/; s/.AT_CHECK./\u00bbAT_CHECK\u00ab/'"),
        ([], "sed d"),
    ],
)
def test_the_shims_are_tried_however_the_error_is_written(mini, flags, filter_):
    mini.launcher(f'"$@" 2> errors; status=$?; {filter_} < errors >&2; exit $status')
    # Only the compiler can tell that this uses a removed name.
    source = (
        "#include <c10/core/DispatchKey.h>\n#define OLD(name) AT_##name\n"
        "int main() { return OLD(CHECK)(6); }\n"
    )
    done = mini.compile("a.cpp", source, *flags, options=UNDER_RUN)
    assert done.returncode == 0, done.stderr
    assert ["prelude.hpp" in command for command in mini.commands()] == [False, True]
