"""These tests build the kinds of CMake target that real projects have, without torch."""

import pytest
from harness import SITE, Project, cli, cli_json, cuobjdump, fake_driver, run, statuses

pytestmark = pytest.mark.compiler

PLAN = {"sm_86", "compute_86"}
# Every guarded module carries the runtime. The test measures 199 KB with GCC 12, which includes the
# unoptimised test module. If you raise this limit, update the figure in docs/measurements.md too.
MAX_RUNTIME_BYTES = 220_000


def built(name, factory, *options):
    project = Project(name, factory.mktemp(name), *options)
    project.configure(env=fake_driver("8.6"))
    project.log = project.build().stdout
    return project


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return built("shapes", tmp_path_factory)


@pytest.fixture(scope="module")
def bindings(tmp_path_factory):
    directories = [f"-Dpybind11_ROOT={SITE}/pybind11", f"-Dnanobind_ROOT={SITE}/nanobind"]
    return built("bindings", tmp_path_factory, *directories)


@pytest.mark.parametrize(
    ("module", "images", "supported", "unsupported"),
    [
        ("with_static", PLAN, "8.6", "8.0"),
        ("with_objects", {"sm_90"}, "9.0", "8.6"),
        ("with_own_plan", {*PLAN, "sm_80", "compute_80"}, "8.6", "8.0"),
        ("with_shared", set(), "8.6", "8.0"),
        ("with_unguarded_shared", set(), "8.6", "8.0"),
        ("separable", {"sm_86"}, "8.6", "8.0"),
        ("left_out", PLAN, "8.6", "8.0"),
    ],
)
def test_shape(shapes, module, images, supported, unsupported):
    assert cuobjdump(shapes.file(module)) == images
    assert shapes.import_(module, fake_driver(supported))[0] == "silent"
    assert shapes.import_(module, fake_driver(unsupported))[0] == "error"


def test_every_manifest_agrees_with_its_file(shapes):
    files = cli_json("inspect", *shapes.directory.rglob("*.so"))["files"]
    assert [file["manifest_problems"] for file in files] == [[]] * 15


def test_the_runtime_adds_little_to_a_module(shapes, tmp_path):
    """Compares a guarded module with an unguarded library that has the same kernel and cudart.

    As in tests/benchmarks/bench_guard.py, both files are stripped and linked with --gc-sections.
    """

    def stripped_size(name):
        run("strip", "--strip-all", shapes.file(name), "-o", tmp_path / name, check=True)
        return (tmp_path / name).stat().st_size

    added = stripped_size("with_static") - stripped_size("libunguarded_kernels")
    assert 0 < added <= MAX_RUNTIME_BYTES


def test_other_targets_keep_the_stray_flag(shapes):
    assert cuobjdump(shapes.file("libbystander")) == {"sm_80"}


def test_a_linked_shared_library_gets_the_plan(shapes):
    assert cuobjdump(shapes.file("libunguarded_kernels")) == PLAN


def test_unused_kernels_raise_no_alarm_and_an_unwrapped_entry_point_does(shapes):
    assert shapes.import_("unused", fake_driver("7.5"))[0] == "silent"
    assert shapes.log.count("is not guarded") == 1
    assert "importing renamed is not guarded" in shapes.log


def test_pick_agrees_with_the_guard_on_unused_kernels(shapes, env):
    files = [shapes.file("unused"), shapes.file("with_static")]
    answer = cli_json("pick", "--python", env.python, *files, env=fake_driver("7.5"))
    refused = {one["report"]["name"]: one["refuse"] for one in answer["modules"]}
    assert refused == {"unused": False, "with_static": True}


def test_separable_code_can_still_be_jit_compiled(shapes):
    assert statuses(shapes.file("separable"), "--gpu", "12.0") == ["jit"]


def test_modules_with_different_archs_share_a_process(shapes):
    expression = "m.runs_on_device(0), __import__('with_objects').runs_on_device(0)"
    env = fake_driver("8.6", TORCH_ARCH_GUARD="warn")
    assert shapes.evaluate("with_static", f"[{expression}]", env) == [True, False]


def test_source_groups(shapes):
    groups = shapes.evaluate("grouped", "m.__arch_manifest__['groups']")
    assert [(group["name"], group["sass"], group["ptx"]) for group in groups] == [
        ("hopper", ["sm_90a"], []),
        ("ampere", ["sm_87", "sm_90", "sm_103"], ["compute_103"]),
    ]
    assert cuobjdump(shapes.file("grouped")) == {
        "sm_87",
        "sm_90",
        "sm_90a",
        "sm_103",
        "compute_103",
    }
    ask = "[m.has_hopper, m.group_runs('hopper', 0), m.__arch_report__()['results'][0]['groups']]"
    for gpu, runs in (("9.0", True), ("8.7", False)):
        assert shapes.import_("grouped", fake_driver(gpu))[0] == "silent"
        answers = shapes.evaluate("grouped", ask, fake_driver(gpu))
        assert answers == [1, runs, {"hopper": runs, "ampere": True}]
    assert cli("check", shapes.file("grouped"), "--gpu", "8.7", "--strict").returncode == 0
    assert (
        "has: hopper, ampere" in shapes.script("import grouped as m; m.group_runs('x', 0)").stderr
    )


def test_a_group_without_gpus_is_left_out(shapes):
    ask = "[hasattr(m, 'has_hopper'), m.group_runs('hopper', 0)]"
    assert shapes.evaluate("left_out", ask, fake_driver("9.0")) == [False, False]
    assert b"hopper_kernel" not in shapes.file("left_out").read_bytes()


def test_abi3_module_in_a_package_with_policy_warn(shapes):
    (shapes.directory / "package/__init__.py").touch()
    severity, message = shapes.import_("package._C", fake_driver("7.5"))
    assert (severity, message.split()[0]) == ("warning", "package._C")
    done = shapes.script("import package._C as m; m.check_device(0)", fake_driver("7.5"))
    assert "RuntimeError: package._C has no GPU code" in done.stderr
    assert shapes.import_("package._C", fake_driver("7.5", TORCH_ARCH_GUARD="error"))[0] == "error"


def test_cpu_only_build(shapes):
    assert shapes.evaluate("cpu_only", "m.__arch_manifest__['cpu_only']") is True
    assert shapes.import_("cpu_only")[0] == "silent"
    severity, message = shapes.import_("cpu_only", fake_driver("8.6"))
    assert (severity, "was built without CUDA" in message) == ("warning", True)


def test_manifest_survives_lto_gc_sections_and_strip(shapes):
    (file,) = cli_json("inspect", shapes.file("liboptimised"))["files"]
    assert file["manifest"]["sass"] == ["sm_86"]


@pytest.mark.parametrize("module", ["with_pybind11", "with_nanobind"])
def test_binding_libraries(bindings, module):
    assert cuobjdump(bindings.file(module)) == PLAN
    ask = "[m.answer, m.__arch_manifest__['sass'], m.__arch_report__()['severity']]"
    assert bindings.evaluate(module, ask, fake_driver("8.6")) == [42, ["sm_86"], "ok"]
    assert bindings.import_(module, fake_driver("7.5"))[0] == "error"
    again = f"import sys, {module}; del sys.modules['{module}']; import {module} as m; "
    again += "m.__arch_manifest__"
    assert bindings.script(again).returncode == 0
