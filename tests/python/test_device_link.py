"""These tests cover relocatable device code, with and without device LTO, as real nvcc links it.

On an H100, libraries built with `-rdc=true -arch=sm_80` ran by JIT, with and without `-dlto`, and
a library that had only SASS for 8.0 did not.
"""

import json

import pytest
from harness import WHEEL_TOOLKIT, cli, cli_json, fake_driver, run, statuses
from samples import MANIFEST, compile_cuda, gencode, link, make_zip, toolkit_for_lto

pytestmark = pytest.mark.compiler

CALLER = "extern __device__ int next(int); __global__ void step(int* x) { *x = next(*x); }"
CALLEE = "__device__ int next(int x) { return x + 1; }"
GPUS = ("--gpu", "7.5,8.0,8.6,9.0")
OBJECTS = {
    "lto": ("-dlto", "-arch=sm_80"),
    "lto for 7.5": gencode("lto_75", "compute_75"),
    "lto alone": gencode("lto_80"),
    "rdc": ("-arch=sm_80",),
    "sass alone": gencode("sm_80"),
}


@pytest.fixture(scope="module")
def device_link(tmp_path_factory):
    """Returns make(kind, sass), which builds two objects of a kind in OBJECTS, and their link."""
    directory = tmp_path_factory.mktemp("device_link")
    nvcc = toolkit_for_lto(directory / "toolkit", WHEEL_TOOLKIT) / "bin/nvcc"

    def make(kind, sass="sm_80"):
        objects = [directory / f"{kind}-{name}.o".replace(" ", "_") for name in ("a", "b", sass)]
        for path, source in zip(objects, (CALLER, CALLEE)):
            if not path.exists():
                compile_cuda(path, source, "-rdc=true", *OBJECTS[kind], nvcc=nvcc)
        if not objects[2].exists():
            flags = [*gencode(sass), *["-dlto"] * ("lto" in kind), f"-L{WHEEL_TOOLKIT}/lib"]
            run(
                nvcc,
                "-dlink",
                "-Xcompiler=-fPIC",
                *flags,
                *objects[:2],
                "-o",
                objects[2],
                check=True,
            )
        return objects

    return make


@pytest.mark.parametrize(
    ("kind", "sass", "expected"),
    [
        ("lto", "sm_80", "incompatible native native jit"),
        ("lto for 7.5", "sm_86", "jit jit native jit"),
        ("lto alone", "sm_80", "incompatible native native incompatible"),
        ("rdc", "sm_80", "incompatible native native jit"),
        ("rdc", "sm_86", "incompatible jit native jit"),
        ("sass alone", "sm_80", "incompatible native native incompatible"),
    ],
)
def test_linked_code_runs_through_the_ptx_of_its_inputs(
    device_link, tmp_path, kind, sass, expected
):
    path = link(tmp_path / "ops.so", *device_link(kind, sass))
    wheel = make_zip(tmp_path / "ops.whl", {"ops.so": path})
    assert statuses(path, *GPUS) == statuses(wheel, *GPUS) == expected.split()


@pytest.mark.parametrize("kind", ["lto", "rdc"])
def test_a_static_library_with_its_device_link(device_link, tmp_path, kind):
    run("ar", "rcs", tmp_path / "ops.a", *device_link(kind), check=True)
    assert statuses(tmp_path / "ops.a", "--gpu", "7.5,9.0") == ["incompatible", "jit"]


@pytest.mark.parametrize(("kind", "sass"), [("lto", "sm_80"), ("lto", "sm_86"), ("rdc", "sm_86")])
def test_code_outside_the_link_gets_none_of_its_ptx(device_link, tmp_path, kind, sass):
    other = compile_cuda(tmp_path / "other.o", "__global__ void other() {}", *gencode(sass))
    path = link(tmp_path / "ops.so", *device_link(kind), other)
    assert statuses(path, "--gpu", "9.0") == ["partial"]


def test_a_manifest_that_lists_the_sass_and_the_ptx_is_true(device_link, tmp_path):
    manifest = {**MANIFEST, "ptx": ["compute_80"], "ptx_isa": "9.2", "nvcc": "13.2.0"}
    (tmp_path / "manifest.cpp").write_text(
        '__attribute__((used, section(".torch_arch_guard"))) static const char manifest[] = '
        f"{json.dumps(json.dumps(manifest))};"
    )
    path = link(tmp_path / "ops.so", *device_link("lto"), tmp_path / "manifest.cpp")
    (result,) = cli_json("check", path, "--gpu", "9.0")["results"]
    assert (result["status"], result["manifest_problems"]) == ("jit", [])
    assert cli("check", path, "--gpu", "8.0", "--strict").returncode == 0


def test_doctor_and_pick_raise_no_false_alarm(device_link, healthy):
    path = healthy.extension("ops")
    link(path, *device_link("lto"), "-Wl,--no-as-needed", healthy.site / "torch/lib/libc10.so")
    healthy.problem("warning extension-jit", fake_driver("9.0"))
    healthy.problem("error extension-no-code", fake_driver("7.5"))
    assert (
        cli("pick", path, "--python", healthy.python, env=fake_driver("9.0")).stdout == "cuda:0\n"
    )
