"""These tests cover how `check` and `inspect` combine a package's files into one verdict."""

import json

import pytest
from environments import MODERN, MODULE, fatbin, library
from harness import SITE, cli, cli_json, statuses
from samples import make_zip


@pytest.fixture
def wheel(tmp_path):
    """Returns a function that makes a wheel from keywords such as _C="sm_80 sm_90,sm_90a".

    Each keyword names a file, and commas separate that file's fatbins.
    """

    def make(**files):
        members = {"ops/__init__.py": b""}
        for name, fatbins in files.items():
            code = b"".join(fatbin(images) for images in fatbins.split(","))
            name += ".so" if name.startswith("lib") else MODULE
            members[f"ops/{name}"] = library(tmp_path / name, code=code)
        return make_zip(tmp_path / "ops-1.0-cp311-abi3-linux_x86_64.whl", members)

    return make


def answer(*arguments):
    done = cli("check", *arguments)
    return done.returncode, done.stdout.splitlines()[0]


@pytest.mark.compiler
def test_parts_for_other_gpus_are_named_and_no_failure(wheel):
    path = wheel(_C=MODERN + ",sm_90a,sm_100", _hopper="sm_90a", _ampere="sm_80 compute_80")
    parts = "2 fatbins of _C, _hopper, _ampere"
    assert answer(path, "--gpu", "T4") == (0, f"ops runs on T4 (7.5); for other GPUs: {parts}")
    assert answer(path, "--gpu", "12.0") == (
        0,
        "ops runs on 12.0; compiled from PTX at first use: _ampere; "
        "for other GPUs: 2 fatbins of _C, _hopper",
    )
    assert statuses(path, "--gpu", "T4") == ["partial", "incompatible", "incompatible"]
    assert answer(path, "--gpu", "T4", "--strict")[0] == 1
    assert cli("check", path, "--gpu", "T4", "--kernel", "nms").returncode == 1

    (package,) = cli_json("check", path, "--gpu", "T4")["packages"]
    (result,) = package["results"]
    assert (package["name"], package["path"], result["runs"]) == ("ops", str(path), True)
    assert [(part["why"], part["fatbins"]) for part in result["parts"]] == [
        ("for_other_gpus", count) for count in (2, None, None)
    ]


@pytest.mark.compiler
def test_what_cannot_run_says_why(wheel):
    cause = "no SASS or PTX runs on 8.6; it has 7.5"
    assert answer(wheel(_C="sm_75"), "--gpu", "8.6") == (1, f"ops cannot run on 8.6: {cause}")
    stale = wheel(_C=MODERN, _hopper="sm_90a", _old="sm_75")
    assert answer(stale, "--gpu", "8.6") == (1, f"ops cannot run on 8.6: _old: {cause}")
    code, line = answer(wheel(_C=MODERN), "--gpu", "8.6", "--driver", "535")
    assert (code, "driver" in line) == (1, True)


@pytest.mark.compiler
def test_one_variant_that_runs_is_enough(wheel):
    path = wheel(libops_cuda118="sm_60 sm_75", libops_cuda130="sm_75 sm_120")
    assert answer(path, "--gpu", "12.0") == (0, "ops runs on 12.0; for other GPUs: libops_cuda118")
    assert answer(path, "--gpu", "8.0")[0] == 1
    assert answer(wheel(_C_sm60="sm_60", _C_sm80="sm_80"), "--gpu", "8.0")[0] == 0


@pytest.mark.compiler
def test_bundled_nvidia_libraries_do_not_determine_a_packages_status(wheel):
    assert answer(wheel(_C="sm_80", libnvjpeg="sm_60 sm_80"), "--gpu", "6.1")[0] == 1
    assert answer(wheel(_C="sm_80 sm_120", libcupti="sm_80"), "--gpu", "12.0")[0] == 0
    code, line = answer(wheel(_C="sm_60", libcudnn_ops="sm_75"), "--gpu", "6.1")
    assert (code, line[:37]) == (1, "ops cannot run on 6.1: libcudnn_ops: ")


@pytest.mark.compiler
def test_cudnn_is_judged_by_its_general_kernels(tmp_path):
    directory = tmp_path / "site-packages/nvidia/cudnn/lib"
    library(directory / "libcudnn_ops.so.9", code=fatbin("sm_75"))
    library(directory / "libcudnn_engines_precompiled.so.9", code=fatbin("sm_60") + fatbin("sm_75"))
    code, line = answer(directory, "--gpu", "6.1")
    assert (code, line[:24]) == (1, "cudnn cannot run on 6.1:")


@pytest.mark.compiler
def test_files_outside_a_package_are_judged_separately(tmp_path):
    library(tmp_path / "a.so", code=fatbin("sm_75"))
    library(tmp_path / "b.so", code=fatbin("sm_90"))
    assert answer(tmp_path, "--gpu", "7.5")[0] == 1
    (tmp_path / "__init__.py").touch()
    assert answer(tmp_path, "--gpu", "7.5") == (
        0,
        f"{tmp_path.name} runs on 7.5; for other GPUs: b",
    )


@pytest.mark.compiler
def test_site_packages_is_a_table(tmp_path):
    site = tmp_path / "site-packages"
    for name, images in {"new/a": "sm_90", "wide/a": MODERN, "wide/b": "sm_90a"}.items():
        library(site / f"{name}.so", code=fatbin(images))
    done = cli("check", site, "--gpu", "T4,H100")
    assert done.stdout.splitlines()[:3] == [
        "package  T4 (7.5)  H100 (9.0)",
        "new      no        yes",
        "wide     yes*      yes",
    ]
    assert (done.returncode, "new cannot run on T4 (7.5): " in done.stdout) == (1, True)
    for command in (("check", "--gpu", "T4"), ("inspect",)):
        assert "wide/b.so" not in cli(*command, site).stdout
        assert "wide/b.so" in cli(*command, site, "--files").stdout
    assert "wide/b.so" in cli("check", site, "--gpu", "T4", "--strict").stdout
    assert cli("check", ".", "--gpu", "T4,H100", cwd=site).stdout == done.stdout


@pytest.mark.torch
def test_the_real_torch_and_its_libraries():
    done = cli("check", SITE / "torch", SITE / "nvidia/cudnn", "--gpu", "6.1,7.5,12.0", "--json")
    packages = json.loads(done.stdout)["packages"]
    runs = {one["name"]: [result["runs"] for result in one["results"]] for one in packages}
    assert runs == {"torch": [False, True, True], "cudnn": [False, True, True]}
    assert packages[0]["results"][1]["status"] == "native"
    assert len(cli("inspect", SITE).stdout.splitlines()) <= 24
