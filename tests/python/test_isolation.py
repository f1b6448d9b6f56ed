"""These tests cover builds under an imitation of pip's build isolation.

`./dev matrix` tests the real one.
"""

import sys
import venv

import pytest
from harness import PREFIX, SITE, Project, fake_driver, run
from setup_projects import PACKAGE, SetupProject

FIX = "--no-build-isolation"
AS_SCIKIT_BUILD_CORE = ("-DSKBUILD=2", f"-DCMAKE_PREFIX_PATH={SITE};{PREFIX}")


@pytest.fixture
def overlay(tmp_path):
    """Returns a directory of build requirements, whose sitecustomize hides all other packages."""
    directory = tmp_path / "pip-build-env-abc/site"
    directory.mkdir(parents=True)
    hook = f"import sys\nsys.path.remove({str(SITE)!r})\n"
    (directory / "sitecustomize.py").write_text(hook)
    for package in (*SITE.glob("cmake*"), SITE / "setuptools", SITE / "_distutils_hack"):
        (directory / package.name).symlink_to(package)
    (directory / "torch_arch_guard").symlink_to(
        PREFIX / "share/torch-arch-guard/python/torch_arch_guard"
    )
    return directory


def supply_torch(overlay, version):
    (overlay / "torch/lib").mkdir(parents=True)
    for part in (SITE / "torch/__init__.py", SITE / "torch/include", *SITE.glob("torch/lib/*")):
        (overlay / part.relative_to(SITE)).symlink_to(part)
    facts = (SITE / "torch/version.py").read_text()
    (overlay / "torch/version.py").write_text(facts.replace("2.16.0", version))


@pytest.mark.torch
@pytest.mark.compiler
def test_a_hidden_torch_is_explained(tmp_path, overlay):
    env = {**fake_driver(), "PYTHONPATH": str(overlay)}
    expected = "needs torch, but build isolation hides your torch 2.16.0+cu132 from this build."
    from_cmake = Project("torch_extension", tmp_path / "cmake").refusal(env=env)
    directory = SetupProject(tmp_path / "setup").directory
    from_setup = run(sys.executable, "setup.py", "egg_info", env=env, cwd=directory).stderr
    for text in (from_cmake, from_setup):
        assert expected in text and FIX in text


@pytest.mark.torch
@pytest.mark.compiler
def test_scikit_build_core_lets_the_hidden_torch_and_its_nvcc_be_found(tmp_path, overlay):
    env = {**fake_driver(), "PYTHONPATH": str(overlay)}
    project = Project("torch_extension", tmp_path / "build")
    summary = project.configure(*AS_SCIKIT_BUILD_CORE, env=env).stdout
    assert "this build is isolated, but uses your torch 2.16.0+cu132" in summary
    assert f"at {SITE}/nvidia/cu13/bin/nvcc" in summary


@pytest.mark.torch
@pytest.mark.compiler
def test_another_torch_is_a_warning(tmp_path, overlay):
    supply_torch(overlay, "2.99.0")
    env = {**fake_driver(), "PYTHONPATH": str(overlay)}
    project = Project("torch_extension", tmp_path / "build")
    warning = project.configure(*AS_SCIKIT_BUILD_CORE, env=env).stderr
    assert "supplied torch 2.99.0+cu132, but you have torch 2.16.0+cu132" in warning
    assert FIX in warning


@pytest.mark.torch
@pytest.mark.compiler
def test_the_same_torch_gives_no_warning(tmp_path, overlay):
    supply_torch(overlay, "2.16.0")
    env = {**fake_driver("8.6"), "PYTHONPATH": str(overlay)}
    done = Project("torch_extension", tmp_path / "build").configure(env=env)
    assert "build isolation" not in done.stdout + done.stderr
    assert "not fit to publish: for a release, set TORCH_CUDA_ARCH_LIST=torch" in done.stdout


@pytest.mark.parametrize(
    ("name", "isolated"),
    [
        ("build-env-cuda", False),
        ("work/build-env-pytorch2", False),
        ("pip-build-env-notes", False),
        ("builds-v0/mine", False),
        ("build-env-8bjm5bpk", True),
        ("cache/builds-v0/.tmpcuSeKM", True),
    ],
)
def test_only_the_directory_names_of_real_installers_count_as_isolation(tmp_path, name, isolated):
    venv.create(tmp_path / name, symlinks=True)
    env = {**fake_driver(), **PACKAGE, "TMPDIR": str(tmp_path)}
    done = run(tmp_path / name / "bin/python", "-c", "import torch_arch_guard.jit", env=env)
    assert "the build needs torch, but " in done.stderr
    assert ("build isolation" in done.stderr) == isolated
