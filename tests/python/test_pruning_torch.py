"""These tests check that the real torch's pruned and full headers give the same host code.

A shape is a piece of library code that would behave differently without one of torch's headers. A
compile with the full headers takes half a minute, so each source holds many shapes. The shapes need
different headers, and the source itself names nothing from those headers.
"""

import random

import pytest
from harness import Project, fake_driver
from object_code import FLAGS, differences

pytestmark = [pytest.mark.compiler, pytest.mark.torch]

CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.24)
project(shapes LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
add_library(library INTERFACE IMPORTED)
target_include_directories(library INTERFACE "${{PROJECT_SOURCE_DIR}}/imported")
torch_arch_guard_add_extension(shapes SOURCES host.cpp device.cu)
target_link_libraries(shapes PRIVATE library)
target_compile_options(
  shapes PRIVATE "SHELL:-isystem ${{PROJECT_SOURCE_DIR}}/isystem"
  "$<$<COMPILE_LANGUAGE:CXX>:{host}>" "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler={device}>"
)
"""
PLACES = ["imported", "isystem", "CPATH", "CPLUS_INCLUDE_PATH"]
OPERATORS = "erfinv digamma sinc frac trace nonzero relu sigmoid ravel logit argwhere deg2rad"

# Each function below returns the first lines and the code of a library's header. That code defines
# a function `run`, which takes a tensor.
TAKES_TENSOR = "template <class T> auto run(const T& t) {{ return {}; }}"
ANYTHING = "struct Anything { template <class T> Anything(const T&) {} };\n"


def maths(call):
    return "#include <cmath>\n#include <cstdlib>", (
        f"inline double value(double x) {{ return {call}; }}\n" + TAKES_TENSOR.format("value(-.5)")
    )


def by_argument(operator):
    own = f"{ANYTHING}inline int {operator}(Anything) {{ return 0; }}\n"
    return "", own + TAKES_TENSOR.format(f"{operator}(t)")


def by_directive(operator):
    own = f"namespace own {{ {ANYTHING}inline int {operator}(Anything) {{ return 0; }} }}\n"
    body = f"using namespace own; using namespace at; return {operator}(t);"
    return "", f"{own}template <class T> auto run(const T& t) {{ {body} }}"


def pasted(operator):
    _, code = by_argument(operator)
    call = f"JOIN({operator[:2]}, {operator[2:]})(t)"
    return "#define JOIN(a, b) a##b", code.replace(f"{operator}(t)", call).replace(
        f"int {operator}(", f"int JOIN({operator[:2]}, {operator[2:]})("
    )


def under_ifdef(macro):
    one, two = (TAKES_TENSOR.format(number) for number in (1, 2))
    return "", f"#ifdef {macro}\n{one}\n#else\n{two}\n#endif"


def detected(expression):
    return "", (
        f"template <class T> auto detect(const T& t, int) -> decltype({expression}, 1) "
        "{ return 1; }\ntemplate <class T> int detect(const T&, long) { return 2; }\n"
    ) + TAKES_TENSOR.format("detect(t, 0)")


def shapes(rng):
    operators = rng.sample(OPERATORS.split(), 9)
    macros = ["AT_DISPATCH_ALL_TYPES", "TORCH_VERSION_MINOR", "TORCH_ARG", "PY_MAJOR_VERSION"]
    found = [maths("abs(x)"), maths(f"sizeof({rng.choice(['sqrt', 'exp', 'floor'])}(float(x)))")]
    for make in (by_argument, by_directive, pasted):
        found += [make(operators.pop()) for _ in range(3)]
    found += [under_ifdef(macro) for macro in rng.sample(macros, 3)]
    return [*found, detected("1 - t"), detected("t % 2")]


def write_source(directory, name, umbrella, rng):
    stem = name.partition(".")[0]
    includes, functions = [], []
    for number, (start, code) in enumerate(shapes(rng)):
        library = f"{stem}_{number}"
        header = directory / PLACES[(number + rng.randrange(2)) % len(PLACES)] / f"{library}.h"
        header.parent.mkdir(exist_ok=True)
        header.write_text(f"#pragma once\n{start}\nnamespace {library} {{\n{code}\n}}\n")
        includes.append(f"#include <{library}.h>\n")
        functions.append(f"void shape_{library}(const at::Tensor& t) {{ {library}::run(t); }}\n")
    rng.shuffle(includes)
    (directory / name).write_text("".join([f"#include <{umbrella}>\n", *includes, *functions]))


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    source = tmp_path_factory.mktemp("shapes")
    flags = {"host": ";".join(FLAGS), "device": "$<COMMA>".join(FLAGS)}
    (source / "CMakeLists.txt").write_text(CMAKE_LISTS.format(**flags))
    rng = random.Random(23)
    write_source(source, "host.cpp", "torch/extension.h", rng)
    write_source(source, "device.cu", "ATen/ATen.h", rng)
    paths = {name: str(source / name) for name in ("CPATH", "CPLUS_INCLUDE_PATH")}
    objects = {}
    for fast in ("on", "off"):
        project = Project(source, source / fast)
        # Under a compiler cache, only the pruned build would have relative paths.
        no_cache = [f"-DCMAKE_{language}_COMPILER_LAUNCHER=" for language in ("CXX", "CUDA")]
        project.configure(*no_cache, env=fake_driver("8.6", TORCH_ARCH_GUARD_FAST=fast))
        targets = [f"CMakeFiles/shapes.dir/{name}.o" for name in ("host.cpp", "device.cu")]
        project.build("--target", *targets, TORCH_ARCH_GUARD_CACHE=str(source / "cache"), **paths)
        objects[fast] = project.directory / "CMakeFiles/shapes.dir"
    return objects


@pytest.mark.parametrize("name", ["host.cpp", "device.cu"])
def test_the_host_code_is_the_same(builds, name):
    assert differences(builds["on"] / f"{name}.o", builds["off"] / f"{name}.o") == []


def test_both_sources_were_pruned(builds):
    modes = [path.read_text() for path in builds["on"].parent.parent.glob("**/compiled/*")]
    assert sorted(modes) == ["with pruned headers\ndevice.cu", "with pruned headers\nhost.cpp"]
