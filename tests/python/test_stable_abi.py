"""These tests cover stable-ABI builds, which give one wheel for every later Python and torch.

`./dev matrix` installs such a wheel for other versions of both.
"""

import shutil
import sys
import zipfile

import pytest
from harness import PREFIX, PROJECTS, SITE, Project, cli, cli_json, fake_driver, run
from setup_projects import PACKAGE, SetupProject, build_wheel, cached_compiles, run_paths

from tools import stable_symbols

pytestmark = pytest.mark.torch

AMPERE = fake_driver("8.6")
ABI3AUDIT = (sys.executable, "-m", "abi3audit", "--strict")
CPP_TORCH = "_ZN2at15get_num_threadsEv"


def calling(*symbols):
    """Returns a C++ source that refers to these symbols in a way that no linker may remove."""
    lines = [f'extern char used{i} asm("{name}");' for i, name in enumerate(symbols)]
    names = ", ".join(f"&used{i}" for i in range(len(symbols)))
    return "\n".join([*lines, f'[[gnu::visibility("default")]] void* uses[] = {{{names}}};\n'])


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    cli("init", "my_ops", "--stable-abi", cwd=directory, check=True)
    env = {**AMPERE, "CMAKE_PREFIX_PATH": str(PREFIX)}
    built, output = build_wheel(directory / "my_ops", env)
    assert "stable  torch 2.10 or newer, Python 3.10 or newer" in output
    assert "Warning" not in output
    zipfile.ZipFile(built).extractall(directory / "site")
    return built


@pytest.fixture
def site(wheel):
    return Project(".", wheel.parents[2] / "site")


@pytest.mark.installer
@pytest.mark.compiler
def test_the_wheel_states_its_requirements(wheel, site):
    assert wheel.name == "my_ops-0.1.0-cp310-abi3-linux_x86_64.whl"
    metadata = (site.directory / "my_ops-0.1.0.dist-info/METADATA").read_text()
    assert "Requires-Dist: torch>=2.10\n" in metadata and "Requires-Python: >=3.10\n" in metadata
    (file,) = cli_json("inspect", wheel)["files"]
    assert (file["manifest"]["oldest_torch"], file["manifest"]["oldest_python"]) == ("2.10", "3.10")
    assert file["ties"]["torch"] == {"stable": True, "version": "2.10"}
    text = cli("inspect", wheel).stdout
    assert "requires Python 3.10 or newer, torch 2.10 or newer, CUDA 13, glibc 2." in text
    assert cli("check", wheel, "--strict", "--gpu", "8.6").returncode == 0


@pytest.mark.installer
@pytest.mark.compiler
def test_the_module_uses_nothing_unstable_even_weakly(wheel, site):
    run(*ABI3AUDIT, wheel, check=True)
    module = site.file("_C")
    symbols = run("nm", "-DCu", module, check=True).stdout
    assert "aoti_torch_" in symbols and "PyErr_WarnEx" in symbols
    assert not [word for word in ("c10::", "at::", "_Py_PackageContext") if word in symbols]
    assert "libtorch_python" not in run("readelf", "-d", module).stdout
    assert all(path.startswith("$ORIGIN/") for path in run_paths(module))


@pytest.mark.installer
@pytest.mark.compiler
def test_the_projects_own_tests_pass(wheel, site):
    tests = wheel.parents[1] / "tests"
    done = run(sys.executable, "-m", "pytest", "-pno:cacheprovider", tests, cwd=site.directory)
    assert "2 passed, 1 skipped" in done.stdout, done.stdout
    assert site.import_("my_ops", fake_driver("7.5"))[0] == "error"


@pytest.mark.installer
@pytest.mark.compiler
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b'"torch": "2.16', b'"torch": "2.12', ""),
        (b'_torch": "2.10', b'_torch": "2.17', "was built for torch 2.17 or newer, but this is"),
    ],
)
def test_only_a_torch_that_is_too_old_gives_a_warning(site, tmp_path, old, new, expected):
    module = site.file("_C").read_bytes()
    assert old in module
    (tmp_path / "_C.abi3.so").write_bytes(module.replace(old, new))
    done = run(sys.executable, "-c", "import torch, _C", cwd=tmp_path, check=True)
    assert expected in done.stderr and bool(expected) == ("RuntimeWarning" in done.stderr)
    findings = cli_json("doctor", "--module", tmp_path / "_C.abi3.so")["findings"]
    fixes = [one["fix"] for one in findings if one["id"] == "extension-other-torch"]
    assert ["torch>=2.17" in fix for fix in fixes] == [True] * bool(expected)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stable")
    return Project("stable", directory, f"-DEXTRA={directory / 'extra.cpp'}")


def configure(project, source="", options="STABLE_ABI", *more):
    (project.directory / "extra.cpp").write_text(source)
    return project.configure("-UOWN", "-USKBUILD*", f"-DOPTIONS={options}", *more, check=False)


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("symbols", "problem"),
    [
        ([CPP_TORCH], "is tied to one torch by at::get_num_threads()\n"),
        (["THPVariableClass"], "is tied to one torch by THPVariableClass\n"),
        (["torch_has_storage"], "needs torch 2.14, not 2.10, for torch_has_storage\n"),
        (["PyUnicode_New", "PyList_New"], "is tied to one Python by PyUnicode_New\n"),
        (["PyType_GetName"], "needs Python 3.11, not 3.10, for PyType_GetName\n"),
    ],
)
def test_an_unstable_symbol_fails_the_build(project, symbols, problem):
    configure(project, calling(*symbols))
    done = project.build(check=False)
    assert f"does not keep to the stable ABI:\n  it {problem}Fix: " in done.stdout
    assert done.returncode != 0 and not list(project.directory.glob("*.so"))


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("options", "more", "oldest"),
    [
        ("STABLE_ABI;2.14", [], ["2.14", "3.10"]),
        ("STABLE_ABI;ON", ["-DOWN=TORCH_TARGET_VERSION=0x020e000000000000"], ["2.14", "3.10"]),
        ("STABLE_ABI;2.15", ["-DOWN=Py_LIMITED_API=0x030B0000"], ["2.15", "3.11"]),
        ("STABLE_ABI;2.14;POLICY;warn", ["-DSKBUILD_SABI_VERSION=3.9"], ["2.14", "3.9"]),
    ],
)
def test_a_project_chooses_its_oldest_releases(project, options, more, oldest):
    configure(project, calling("torch_has_storage"), options, *more)
    assert "redefined" not in project.build().stdout
    ask = "[m.__arch_manifest__['oldest_' + key] for key in ('torch', 'python')]"
    assert project.evaluate("stable", ask) == oldest
    assert project.file("stable").name == "stable.abi3.so"


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("options", "more", "expected"),
    [
        (
            "STABLE_ABI;2.8",
            [],
            'STABLE_ABI is "2.8", which is not a torch release with a stable ABI',
        ),
        ("STABLE_ABI;2.10x", [], 'STABLE_ABI is "2.10x"'),
        ("STABLE_ABI;2.30", [], "torch 2.30 cannot be built with torch 2.16.0"),
        ("STABLE_ABI;2.11", ["-DOWN=TORCH_TARGET_VERSION=0x020a000000000000"], "says 2.10.\n"),
        ("STABLE_ABI", ["-DSKBUILD_STATE=wheel"], 'put wheel.py-api = "cp310"'),
    ],
)
def test_mistakes_are_named_at_configure_time(project, options, more, expected):
    assert expected in configure(project, "", options, *more).stderr


@pytest.mark.compiler
def test_stable_abi_off_gives_an_ordinary_build(project):
    assert "stable  " not in configure(project, "", "STABLE_ABI;OFF").stdout


@pytest.mark.compiler
def test_a_target_of_the_projects_own_must_be_named_for_all_pythons(tmp_path):
    project = Project("plain", tmp_path, "-DOPTIONS=STABLE_ABI")
    project.configure("-DSUFFIX=.cpython-311-x86_64-linux-gnu.so", env=AMPERE)
    assert "it is tied to Python 3.11 by its name" in project.build(check=False).stdout
    project.configure("-DSUFFIX=.abi3.so", env=AMPERE)
    project.build()
    assert "oldest_torch" not in project.evaluate("plain", "m.__arch_manifest__")


@pytest.mark.installer
@pytest.mark.compiler
def test_setup_py(tmp_path):
    project = SetupProject(tmp_path, "cuda(stable_abi=True)")
    env = {**AMPERE, **PACKAGE, **cached_compiles(tmp_path), "CUDA_HOME": ""}
    built, _ = build_wheel(tmp_path, env)
    assert "-cp310-abi3-" in built.name
    run(*ABI3AUDIT, built, check=True)
    zipfile.ZipFile(built).extract("plain.abi3.so", tmp_path)
    assert "_Py_PackageContext" not in run("nm", "-D", project.file("plain")).stdout
    assert project.manifest()["oldest_torch"] == "2.10"
    assert project.import_("plain", fake_driver("7.5"))[0] == "error"

    shutil.rmtree(tmp_path / "dist")
    project.write("cuda(stable_abi=True, extra_compile_args=['-DPy_LIMITED_API=0x030B0000'])")
    assert "-cp311-abi3-" in build_wheel(tmp_path, env)[0].name

    shutil.rmtree(tmp_path / "dist")
    (tmp_path / "other.c").write_text("int other;\n")
    project.write("cuda(stable_abi='2.12'), Extension('other', ['other.c'], py_limited_api=True)")
    built, output = build_wheel(tmp_path, env)
    assert "abi3" not in built.name and "not tagged abi3, as other is for one Python" in output

    (tmp_path / "extra.cpp").write_text(calling(CPP_TORCH))
    project.write("cuda('plain', ['extra.cpp'], CppExtension, stable_abi=True)")
    assert "it is tied to one torch by at::" in project.build(AMPERE, check=False).stderr
    project.write("cuda(stable_abi=2.10)")
    assert 'stable_abi is "2.1"' in project.build(AMPERE, check=False).stderr


@pytest.mark.compiler
def test_a_just_in_time_build(tmp_path):
    (tmp_path / "extra.cpp").write_text(calling(CPP_TORCH))
    code = f"""
from torch_arch_guard.jit import load
own = ["-DMODULE=ops", "-DCPU_ONLY"]
sources = [{str(PROJECTS / "module.cpp")!r}]
print(load("ops", sources, own, stable_abi=True).__arch_manifest__["oldest_torch"])
load("tied", ["extra.cpp"], stable_abi=True, is_python_module=False)
"""
    env = {**AMPERE, **PACKAGE, "TORCH_EXTENSIONS_DIR": str(tmp_path)}
    done = run(sys.executable, "-W", "error::RuntimeWarning", "-c", code, env=env, cwd=tmp_path)
    assert (done.stdout, "it is tied to one torch by at::" in done.stderr) == ("2.10\n", True)


def test_the_tables_are_those_of_their_sources():
    """Only the matrix checks which torch added each symbol, as that needs every release's wheel."""
    assert (stable_symbols.DATA / "stable_python.inc").read_text() == stable_symbols.python_table()
    rows = (stable_symbols.DATA / "stable_torch.inc").read_text().partition("{{")[2]
    listed = {word for word in rows.replace('"', " ").split() if "torch_" in word}
    assert listed == stable_symbols.torch_symbols_in(SITE / "torch")
