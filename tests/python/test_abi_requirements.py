"""These tests cover the ABI requirements that `inspect` reports, and wrong abi3 tags on wheels."""

import sys

import pytest
from environments import NEW_ABI, fatbin, library
from harness import SITE, cli, cli_json, run
from samples import make_zip
from setup_projects import PACKAGE

ABI3 = "ops-1.0-cp39-abi3-linux_x86_64.whl"


def requirements_of(path):
    (file,) = cli_json("inspect", path)["files"]
    return file["ties"]


@pytest.mark.torch
def test_a_published_module_for_the_stable_abi():
    """torchvision's metadata requires torch 2.14, and its symbols must not require a later one."""
    found = requirements_of(SITE / "torchvision/_C_stable.so")
    assert found["torch"] == {"stable": True, "version": "2.13"}
    assert (found["python"], found["cuda"]) == (None, {"version": "13", "shared_runtime": True})
    needed = run("objdump", "-T", SITE / "torchvision/_C_stable.so").stdout
    newest = max(int(word.split(".")[1].strip(")")) for word in needed.split() if "GLIBC_2" in word)
    assert found["glibc"] == f"2.{newest}"


@pytest.mark.compiler
def test_the_text_for_an_old_module(tmp_path):
    name = tmp_path / "_ext.cpython-37m-x86_64-linux-gnu.so"
    uses = [NEW_ABI, "aoti_torch_get_dim", "PyList_New"]
    library(name, "libcudart.so.10.1", code=fatbin("sm_75", "10.1"), uses=uses)
    line = "requires Python 3.7 alone, the torch it was built for, CUDA 10.1 (its libcudart)\n"
    assert line in cli("inspect", name).stdout
    assert line in cli("inspect", make_zip(tmp_path / "ops.zip", {name.name: name})).stdout


def test_a_file_without_kernels_has_requirements_too(tmp_path):
    assert requirements_of(
        library(tmp_path / "m.abi3.so", uses=["PyList_New", "PyType_GetName"])
    ) == {
        "python": {"stable": True, "version": "3.11"},
        "torch": None,
        "cuda": None,
        "glibc": None,
    }


@pytest.mark.compiler
@pytest.mark.parametrize("code", [True, False])
@pytest.mark.parametrize(
    ("name", "needed", "uses", "reason"),
    [
        ("m.abi3.so", [], ["PyList_New", "_Py_NoneStruct", "Pyramid", NEW_ABI], ""),
        ("m.abi3.so", [], ["PyUnicode_New"], "is tied to one Python by PyUnicode_New"),
        ("m.so", [], ["PyType_GetName"], "needs Python 3.11, not 3.9, for PyType_GetName"),
        ("m.cpython-312-x86_64-linux-gnu.so", [], [], "is tied to Python 3.12 by its name"),
        ("m.so", ["libpython3.9.so"], ["PyList_New"], "is tied to Python 3.9 by libpython3.9.so"),
        ("m.so", ["libpython3.so"], ["PyList_New"], ""),
    ],
)
def test_strict_fails_a_false_abi3_tag(tmp_path, code, name, needed, uses, reason):
    module = library(tmp_path / name, *needed, uses=uses, code=fatbin("sm_86") * code)
    kernels = library(tmp_path / "libkernels.so", code=fatbin("sm_86"))
    members = {f"ops/{name}": module, "ops/libkernels.so": kernels}
    wheel = make_zip(tmp_path / ABI3, members)
    expected = [
        {"path": f"{wheel}/ops/{name}", "reason": f"{reason}, but its wheel is tagged abi3"}
    ]
    assert cli_json("check", wheel, "--gpu", "8.6")["false_tags"] == expected * bool(reason)
    done = cli("check", wheel, "--gpu", "8.6", "--strict")
    assert (done.returncode, reason in done.stdout) == (int(bool(reason)), True)
    assert cli("check", wheel, "--gpu", "8.6").returncode == 0
    honest = make_zip(tmp_path / ABI3.replace("abi3", "cp39"), members)
    assert cli("check", honest, "--gpu", "8.6", "--strict").returncode == 0


@pytest.mark.compiler
@pytest.mark.parametrize(("tag", "code"), [("cp38.cp311", 1), ("cp311", 0), ("cp399", 0)])
def test_the_oldest_python_of_the_tag_counts(tmp_path, tag, code):
    uses = ["PyType_GetName", *["PyYet_ToCome"] * (tag == "cp399")]
    module = library(tmp_path / "m.abi3.so", uses=uses, code=fatbin("sm_86"))
    wheel = make_zip(tmp_path / f"ops-1.0-7-{tag}-abi3.abi3t-any.whl", {module.name: module})
    assert cli("check", wheel, "--gpu", "8.6", "--strict").returncode == code


@pytest.mark.torch
def test_the_python_api_reports_the_requirements():
    code = "import sys, torch_arch_guard as t; print(t.inspect(sys.argv[1])[0].ties['cuda'])"
    done = run(sys.executable, "-c", code, SITE / "torchvision/_C_stable.so", env=PACKAGE)
    assert done.stdout == "{'version': '13', 'shared_runtime': True}\n"
