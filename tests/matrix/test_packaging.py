"""These tests install the release's wheel and source distribution into empty environments."""

import re
import shlex
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import PROJECTS, ROOT, WHEEL_TOOLKIT, cli_json, fake_driver, run
from manual import old_project
from setup_projects import SetupProject
from unmodified_projects import setup_project
from users import User, simulated, summary

from tools import toolchains, wheel

TORCH = ("torch==2.16.0", "cuda-toolkit[nvcc,cccl,crt,nvvm]", "numpy")
BUILD_TOOLS = ("scikit-build-core", "cmake", "ninja", "pytest")
GT_730 = 'TORCH_ARCH_GUARD_GPUS="GT 730"'
RTX_5090 = 'TORCH_ARCH_GUARD_GPUS="RTX 5090"'
NO_SYSTEM_LIBRARIES = "TORCH_ARCH_GUARD_STATIC=ON"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    sdist, built = wheel.build(tmp_path_factory.mktemp("dist"))
    return {"sdist": sdist, "wheel": built, "git": f"git+{ROOT.as_uri()}"}


class Venv:
    """A Venv is a new virtual environment that sees no CUDA toolkit and none of ./dev's tools."""

    def __init__(self, directory, python=sys.executable):
        self.directory = directory
        run(python, "-m", "venv", directory / "venv", check=True)
        self.env = {
            **fake_driver(),
            "PATH": f"{directory}/venv/bin:/usr/bin:/bin",
            "CUDA_HOME": "",
            "TORCH_ARCH_GUARD_CLI": "",
        }

    def shell(self, line, *arguments, check=True):
        """Runs a line of bash with `arguments` appended, and returns all its output."""
        command = ("bash", "-c", f'{line} "$@"', "bash", *arguments)
        done = run(*command, env=self.env, cwd=self.directory, check=check)
        return done.stdout + done.stderr

    def expect_guarded(self):
        assert self.shell("python -W error::RuntimeWarning -c 'import my_ops'") == ""
        refusal = self.shell(f"{GT_730} python -c 'import my_ops'", check=False)
        assert "ImportError: my_ops._C and libtorch have no GPU code" in refusal


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_from_nothing_to_a_guarded_extension(dist, source, tmp_path):
    venv = Venv(tmp_path)
    venv.env["SKBUILD_CMAKE_DEFINE"] = NO_SYSTEM_LIBRARIES
    venv.shell("pip install", dist[source])
    assert "torch==" not in venv.shell("pip freeze")
    needed = venv.shell("readelf -d venv/lib/*/site-packages/torch_arch_guard/bin/*")
    assert set(re.findall(r"\[lib(\w+)", needed)) <= {"c", "m", "dl", "pthread", "rt"}

    venv.shell("pip install --no-compile", *TORCH, *BUILD_TOOLS)
    venv.shell("torch-arch-guard init my_ops && pip install --no-build-isolation ./my_ops")
    assert (tmp_path / "my_ops/.github/workflows/release.yml").exists()
    assert "2 passed, 1 skipped" in venv.shell("pytest my_ops")
    venv.expect_guarded()

    old_project(tmp_path / "old")
    output = venv.shell(f"{RTX_5090} torch-arch-guard run -- pip install ./old")
    assert "box_area._C: 12.0+PTX, runs on RTX 5090" in output
    assert "[6.0, 16.0]" in venv.shell("torch-arch-guard run -- python old/train.py")
    assert "No problem was found" in venv.shell(f"{RTX_5090} torch-arch-guard doctor")
    findings = venv.shell("TORCH_ARCH_GUARD_GPUS=T4 torch-arch-guard doctor", check=False)
    assert "box_area has no GPU code" in findings and "my_ops has no" not in findings

    venv.shell("pip uninstall -y torch-arch-guard")
    venv.expect_guarded()


def test_the_wheel_passes_the_release_workflows_trial(dist, tmp_path: Path) -> None:
    venv = Venv(tmp_path)
    venv.shell("pip install", dist["wheel"])
    assert "All is as expected." in venv.shell("python", ROOT / "tools/try_installed.py")


def test_the_source_distribution_builds_with_no_network(tmp_path: Path) -> None:
    sdist = wheel.build_sdist(tmp_path / "dist")
    with tarfile.open(sdist) as archive:
        assert sum(member.size for member in archive if "/third_party/" in member.name) < 10e6
    venv = Venv(tmp_path)
    venv.shell("pip install", *BUILD_TOOLS)
    venv.env["SKBUILD_CMAKE_DEFINE"] = NO_SYSTEM_LIBRARIES
    offline = "unshare --map-root-user --net pip install -v --no-index --no-build-isolation"
    assert "Downloading" not in venv.shell(f"{offline} --no-cache-dir", sdist)

    (licenses,) = tmp_path.glob("venv/lib/*/site-packages/torch_arch_guard/share/*/licenses")
    assert len(list(licenses.glob("*/*"))) == 7
    nvcc = WHEEL_TOOLKIT / "bin/nvcc"
    run(nvcc, "-c", "-arch=sm_86", PROJECTS / "kernel.cu", "-o", tmp_path / "k.o", check=True)
    with zipfile.ZipFile(tmp_path / "k.whl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "k.o", "k.so")
    assert "sm_86" in venv.shell("torch-arch-guard inspect --json k.whl")


def test_the_release_gate_auditwheel_and_pips_isolation(dist, tmp_path):
    venv = Venv(tmp_path)
    venv.shell("pip install --no-compile", dist["wheel"], *TORCH, "auditwheel", "build", "patchelf")
    glibc = re.search(r'"manylinux_2_(\d+)_', venv.shell("auditwheel show", dist["wheel"]))
    assert int(glibc[1]) <= 28

    venv.shell("torch-arch-guard init my_ops")
    SetupProject(tmp_path / "setup")
    requires = '[build-system]\nrequires = ["setuptools", "torch-arch-guard"]\n'
    (tmp_path / "setup/pyproject.toml").write_text(requires)
    isolated = ("pip wheel -v --no-deps --find-links", dist["wheel"].parent)
    assert "isolation hides your torch 2.16.0" in venv.shell(*isolated, "./setup", check=False)
    assert "isolated, but uses your torch 2.16.0" in venv.shell(*isolated, "./my_ops")
    build = f"PIP_FIND_LINKS={shlex.quote(str(dist['wheel'].parent))} python -m build -w my_ops"
    assert "build isolation gives this build no torch" in venv.shell(build, check=False)
    settings = tmp_path / "my_ops/pyproject.toml"
    as_written = settings.read_text()
    settings.write_text(as_written.replace('guard"]', 'guard", "torch==2.15.0"]'))
    assert re.search(r"supplied torch 2.15.0\S*, but you have", venv.shell(*isolated, "./my_ops"))
    settings.write_text(as_written)

    workflow = (tmp_path / "my_ops/.github/workflows/release.yml").read_text()
    steps = re.findall(r"run: (.*)", workflow)
    assert len(steps) == 4
    for step in steps:
        venv.shell(f"cd my_ops && {step}")

    manual = (ROOT / "docs/how-to/publish.md").read_text()
    venv.shell("cd my_ops && " + re.search(r"auditwheel repair .*", manual)[0])
    venv.shell("pip uninstall -y torch-arch-guard my_ops && pip install my_ops/wheelhouse/*.whl")
    venv.expect_guarded()
    (repaired,) = (tmp_path / "my_ops/wheelhouse").iterdir()
    assert cli_json("inspect", repaired)["files"][0]["manifest"]["rule"] == "environment"


@pytest.mark.parametrize("installer", ["pipx", "uv tool"])
def test_run_works_for_an_environment_that_it_is_not_installed_in(dist, installer, tmp_path):
    venv = Venv(tmp_path)
    for name in ("PIPX_BIN_DIR", "UV_TOOL_BIN_DIR"):
        venv.env[name] = str(tmp_path / "bin")
    venv.env.update(PIPX_HOME=str(tmp_path / "tools"), UV_TOOL_DIR=str(tmp_path / "tools"))
    venv.shell(f"pip install {installer.split()[0]} && {installer} install", dist["wheel"])
    user = User(tmp_path / "user")
    command = (tmp_path / "bin/torch-arch-guard", "run", "--")
    install = user.install_command("pip", setup_project(tmp_path / "p"))
    done = user.run_directly(*command, *install, env=simulated("RTX 5090"), check=True)
    assert "  ops: 12.0+PTX, runs on RTX 5090" in summary(done)
    done = user.run_directly(*command, "python", "-c", "import torch, ops", env=simulated("T4"))
    assert summary(done).startswith("torch-arch-guard: ops has no GPU code")


@pytest.mark.parametrize("version", ["3.7", "3.15"])
def test_the_oldest_and_the_newest_python(dist, version, tmp_path):
    venv = Venv(tmp_path, toolchains.conda(f"python-{version}", f"python={version}") / "bin/python")
    venv.shell("pip install", dist["wheel"])
    venv.shell("torch-arch-guard init my_ops && python -m torch_arch_guard --cmake-dir")
    code = "import torch_arch_guard as t; print(t.check(archs='8.6', gpus='3.5')[0].status)"
    assert venv.shell("python -W error -c", code) == "incompatible\n"
    hook = "_torch_arch_guard._intercept.subprocess_hook"
    code = f"import ctypes, subprocess, sys; print({hook!r} in sys.modules)"
    assert venv.shell("torch-arch-guard run -- python -W error -c", code) == "True\n"
    missing = venv.shell("python -c 'import torch_arch_guard.setuptools'", check=False)
    assert "the build needs torch, but this Python has none" in missing


def test_the_statically_linked_command_line_passes_its_tests(dist, tmp_path):
    zipfile.ZipFile(dist["wheel"]).extractall(tmp_path)
    (tmp_path / "torch_arch_guard/bin/torch-arch-guard").chmod(0o755)
    (tmp_path / "torch_arch_guard/libexec/torch-arch-guard/torch-arch-guard-configure").chmod(0o755)
    tests = [f"tests/python/test_{name}.py" for name in ("cli", "bad_input", "oracle")]
    pytest_ = (sys.executable, "-m", "pytest", "-pno:cacheprovider", f"--basetemp={tmp_path}/tests")
    run(
        *pytest_,
        *tests,
        env={"TAG_PREFIX": str(tmp_path / "torch_arch_guard")},
        cwd=ROOT,
        check=True,
    )
