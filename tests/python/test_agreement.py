"""These tests check that the guard, `check`, `doctor` and `pick` agree on random modules and GPUs.

The modules are real: they link today's runtime, import hook and manifest with relabelled fatbins.
"""

import collections
import json
import random
import sysconfig

import pytest
from environments import MODERN, MODULE, NEW_ABI, fatbin, library
from harness import PREFIX, cli, cli_json, fake_driver, run

pytestmark = pytest.mark.compiler

SOURCES = PREFIX / "share/torch-arch-guard/src"
ARCHS = {"12.1": [61, 75, 80, 86, 89, 90], "13.0": [75, 80, 86, 89, 90, 100, 120]}
ARCHS["13.3"] = ARCHS["13.0"]
GPUS = ["6.1", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "12.0", "12.1"]
DRIVERS = {"12.2": "535.54", "13.0": "580.95", "13.3": "610.43"}

_REPORT = """
import json, torch
try:
    import ops._ext as module
    print(json.dumps([False, module.__arch_report__()]))
except ImportError as error:
    print(json.dumps([True, error.arch_report]))
"""
_DATA = """\
.section .note.GNU-stack,""
.section .torch_arch_guard,"a"
.globl torch_arch_guard_manifest
.hidden torch_arch_guard_manifest
torch_arch_guard_manifest: .incbin "manifest.json"
.byte 0
.section .nv_fatbin,"a"
.balign 8
.incbin "code"
"""


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    """Compiles the runtime and an import hook for `_ext`, and returns the object file."""
    directory = tmp_path_factory.mktemp("guard")
    (directory / "guard.cpp").write_text(
        "#include <torch_arch_guard/detail/import_hook.hpp>\n#include <runtime.cpp>\n"
        'PyMODINIT_FUNC PyInit__ext() { return torch_arch_guard::detail::guarded_init("_ext", 0); }'
    )
    includes = [
        f"-I{path}" for path in (SOURCES, PREFIX / "include", sysconfig.get_path("include"))
    ]
    run("g++", "-std=c++17", "-fPIC", *includes, "-c", "guard.cpp", cwd=directory, check=True)
    return directory / "guard.o"


def random_manifest(rng):
    nvcc = rng.choice(list(ARCHS))
    minimum = rng.choice([None, None, 80])

    def images():
        archs = sorted(rng.sample([a for a in ARCHS[nvcc] if a >= (minimum or 0)], 2))
        ptx = [f"compute_{archs[-1]}"] * rng.randrange(2)
        return {"sass": [f"sm_{arch}" for arch in archs], "ptx": ptx}

    groups = [
        {"name": name, **images(), "optional": name == "fast", "external": name == "shared"}
        for name in ("fast", "static", "shared")
        if rng.random() < 0.25
    ]
    return {
        "schema": 1,
        "name": "_ext",
        **images(),
        "groups": groups,
        "ptx_isa": f"{float(nvcc) - 4:.1f}",
        "nvcc": nvcc,
        "torch": "2.5.1" if nvcc >= "13" and rng.random() < 0.5 else None,
        "min_arch": minimum and "8.0",
    }


def install(env, guard, manifest, work):
    own = [manifest, *(group for group in manifest["groups"] if not group["external"])]
    fatbins = [fatbin(" ".join(one["sass"] + one["ptx"]), manifest["nvcc"]) for one in own]
    link(env, guard, manifest, b"".join(fatbins), work)


def link(env, guard, manifest, code, work):
    (work / "code").write_bytes(code)
    (work / "manifest.json").write_text(json.dumps(manifest))
    (work / "data.s").write_text(_DATA)
    torch = (
        ["-Wl,--no-as-needed", env.site / "torch/lib/libc10.so"] if manifest.get("torch") else []
    )
    output = env.site / f"ops/_ext{MODULE}"
    run("g++", "-shared", "-s", guard, "data.s", *torch, "-o", output, cwd=work, check=True)


def compare_front_ends(env, machine, links_torch):
    """Asserts that the guard and the commands agree, and returns the action of their remedy."""
    variables = env.variables(machine)
    refused, report = json.loads(run(env.python, "-c", _REPORT, env=variables, check=True).stdout)
    remedy, results = report["remedy"], report["results"]
    python = ("--python", env.python)

    pick = cli_json("pick", "ops._ext", *python, env=variables)
    (load,) = pick["modules"]
    assert (load["refuse"], load["report"]) == (refused, report)
    works = [one for one in results if "incompatible" not in (one["module"], one["libtorch"])]
    assert pick["device"] in ["cpu", *(f"cuda:{one['index']}" for one in works)]
    assert not links_torch or (pick["device"] == "cpu") == (not works)

    done = cli("check", "--package", "ops", *python, "--json", env=variables)
    check, statuses = json.loads(done.stdout), {one["gpu"]: one["module"] for one in results}
    (package,) = check["packages"]
    for listed in (check["results"], package["results"]):
        assert {one["gpu"]: one["status"] for one in listed} == statuses
    assert done.returncode == ("incompatible" in statuses.values())
    if not links_torch:  # `check` reads only the files, and never suggests hiding a GPU.
        assert package["remedy"] == (remedy and {**remedy, "visible_devices": None})

    findings = [one for one in env.findings(machine) if one["remedy"]]
    on_extensions = [one for one in findings if one["id"].startswith("extension-")]
    if remedy and remedy["action"].startswith("torch-"):
        assert (on_extensions, findings[0]["remedy"]["action"]) == ([], remedy["action"])
    else:
        expected = [(report["severity"], remedy)] if remedy else []
        assert [(one["severity"], one["remedy"]) for one in on_extensions] == expected
    return remedy and remedy["action"]


def test_all_front_ends_agree_on_what_runs_and_on_the_remedy(env, guard, tmp_path):
    env.torch(MODERN, "13.0").extension("ops")
    rng = random.Random(11)
    actions = collections.Counter()
    for _ in range(20):
        manifest = random_manifest(rng)
        install(env, guard, manifest, tmp_path)
        for _ in range(3):
            cuda = rng.choice(["12.2", "13.0", "13.3", "13.3"])
            gpus = rng.sample(GPUS, rng.choice([1, 1, 2]))
            print(manifest, gpus, cuda)
            machine = fake_driver(*gpus, driver=DRIVERS[cuda], cuda=cuda)
            actions[compare_front_ends(env, machine, bool(manifest["torch"]))] += 1
    assert set(actions) >= {None, "rebuild", "use-newer-gpu", "torch-for-driver"}, actions


def refusals(env, module, gpu):
    """Returns whether load() refuses this module of the package `ops`, and whether `run` does."""
    variables = env.variables(fake_driver(gpu))
    (load,) = cli_json("pick", "ops", "--python", env.python, env=variables)["modules"]
    request = f"target={module}\npython={env.python}\ntorch={env.site / 'torch'}\n"
    request += f"python_version={sysconfig.get_python_version()}"
    decision = json.loads(cli("_request", "check_load", input=request, env=variables).stdout)
    return load["refuse"], decision["refuse"] and str(module) in decision["affected"]


def test_a_bundled_library_does_not_determine_the_packages_status(env):
    module = env.torch(MODERN, "13.0").extension("ops", code=fatbin("sm_75"))
    library(module.with_name("libcublas.so.13"), code=fatbin(MODERN))
    assert cli("check", module.parent, "--gpu", "8.6").returncode == 1
    assert refusals(env, module, "8.6") == (True, True)
    assert refusals(env, module, "7.5") == (False, False)


def test_a_bundled_library_determines_the_status_if_the_module_has_no_gpu_code(env):
    module = env.torch(MODERN, "13.0").extension("ops")
    library(module.with_name("libcublas.so.13"), code=fatbin("sm_75"))
    for gpu, fails in (("8.6", True), ("7.5", False)):
        assert cli("check", module.parent, "--gpu", gpu).returncode == fails
        variables = env.variables(fake_driver(gpu))
        (load,) = cli_json("pick", "ops", "--python", env.python, env=variables)["modules"]
        assert load["refuse"] == fails


@pytest.mark.parametrize("under_run", [False, True])
def test_a_module_with_its_guard_off_does_not_exempt_its_package(env, guard, tmp_path, under_run):
    helper = env.torch(MODERN, "13.0").extension("ops")
    kernels = library(helper.with_name("libkernels.so"), code=fatbin("sm_75"), uses=[NEW_ABI])
    manifest = {"schema": 1, "name": "_ext", "policy": "off", "under_run": under_run}
    link(env, guard, manifest, b"", tmp_path)
    assert refusals(env, kernels, "8.6") == (True, True)
    assert refusals(env, kernels, "7.5") == (False, False)


def test_a_module_links_torch_by_its_symbols_alone(env):
    module = env.torch(MODERN, "13.0").extension("ops")
    library(module, code=fatbin("sm_75"), uses=[NEW_ABI])
    assert refusals(env, module, "8.6") == (True, True)
