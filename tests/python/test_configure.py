"""These tests cover which archs and tools a CMake configure chooses, and when it chooses again."""

import re
import shutil

import pytest
from harness import PREFIX, ROOT, WHEEL_TOOLKIT, Project, cuobjdump, fake_driver, run

pytestmark = pytest.mark.compiler

AMPERE = fake_driver("NVIDIA GeForce RTX 3090:8.6")


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    project = Project("plain", tmp_path_factory.mktemp("configure"))
    project.configure(env={**AMPERE, "CUDAARCHS": "90"})
    return project


@pytest.fixture
def project(configured):
    yield configured
    configured.configure("-UTORCH_CUDA_ARCH_LIST", "-UOPTIONS", "-UOWN_FLAGS", env=AMPERE)


def archs(done):
    return re.search(r"archs +(.*)", done.stdout)[1]


def test_summary(project):
    summary = project.configure(env=AMPERE).stdout
    assert re.search(
        r"-- TorchArchGuard: plain\n"
        r"--   GPUs    NVIDIA GeForce RTX 3090, compute capability 8.6\n"
        r"--   driver  595.45.04, CUDA 13.2\n"
        r"--   nvcc    13\.\S+ at .*nvcc\n"
        r"--   torch   not linked\n"
        r"--   chose   that nvcc, with host compiler .*\n"
        r"--   archs   8.6\+PTX \(the detected GPUs\)\n",
        summary,
    ), summary


def test_precedence(project):
    def planned(*options, **variables):
        return archs(project.configure(*options, env={**AMPERE, **variables}))

    assert archs(project.configure()).endswith("12.0+PTX (no GPU, so nvcc's major archs)")
    assert planned("-DOPTIONS=ARCHS;7.5;8.0") == "7.5 8.0 (the project's ARCHS)"
    assert planned(CUDAARCHS="80-real;89") == "8.0 8.9+PTX (the environment's CUDAARCHS)"
    both = {"CUDAARCHS": "89", "TORCH_CUDA_ARCH_LIST": "5.2 9.0"}
    assert planned(**both) == "9.0 (the environment's TORCH_CUDA_ARCH_LIST)"
    assert planned("-DCMAKE_CUDA_ARCHITECTURES=120", **both).startswith("12.0+PTX (-DCMAKE_CUDA")
    assert planned("-DTORCH_CUDA_ARCH_LIST=Ada", **both) == "8.9+PTX (-DTORCH_CUDA_ARCH_LIST)"
    project.configure("-UCMAKE_CUDA_ARCHITECTURES")


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("-DTORCH_CUDA_ARCH_LIST=8.6+PXT", '"8.6+PXT" is not an arch'),
        ("-DTORCH_CUDA_ARCH_LIST=${x}]=]", '"${x}" is not an arch'),
        ("-DTORCH_CUDA_ARCH_LIST=3.5", "Fix: install CUDA 11.8 with g++ 11 or older"),
        ("-DOPTIONS=ARCH;8.6", "unknown arguments: ARCH 8.6"),
        ("-DOPTIONS=POLICY;loud", 'POLICY is "loud"'),
        ("-DOPTIONS=MIN_ARCH;9.0", "rules out all of 8.6"),
    ],
)
def test_refusals(project, option, expected):
    assert expected in project.refusal(option, env=AMPERE)


def test_rebuilds_for_a_new_gpu_and_for_nothing_else(project):
    project.configure(env=AMPERE)
    project.build()
    project.configure(env=AMPERE)
    assert "no work to do" in project.build().stdout
    project.configure(env=fake_driver("7.5"))
    project.build()
    assert cuobjdump(project.file("plain")) == {"sm_75", "compute_75"}


def test_a_difference_from_the_manifest_fails_the_build_every_time(project):
    stray = {"NVCC_APPEND_FLAGS": "-gencode=arch=compute_90,code=sm_90", "CCACHE_DISABLE": "1"}
    project.configure(env={**AMPERE, **stray})
    for _ in range(2):
        done = project.build(check=False, **stray)
        assert done.returncode != 0
        assert "a fatbin has 8.6+PTX 9.0, which the manifest does not list" in done.stdout


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang is not installed")
@pytest.mark.parametrize("named_in", ["cache", "environment"])
def test_clang_as_the_cuda_compiler_is_refused_by_name(tmp_path, named_in):
    clang = shutil.which("clang++")
    options = [f"-DCMAKE_CUDA_COMPILER={clang}"] * (named_in == "cache")
    text = Project("plain", tmp_path).refusal(*options, env={"CUDACXX": "" if options else clang})
    assert f'"{clang}" is clang. Only nvcc is supported as the CUDA compiler.\nFix: ' in text


def test_visual_studios_generators(tmp_path):
    """Those generators exist only on Windows, so the project fakes CMAKE_GENERATOR."""
    project = Project("plain", tmp_path / "build")
    claims = tmp_path / "claims.cmake"
    option = f"-DCMAKE_PROJECT_INCLUDE={claims}"
    claims.write_text('set(CMAKE_GENERATOR "Visual Studio 17 2022")\n')
    assert "and there is none.\nFix: configure with -G Ninja" in project.refusal(option, env=AMPERE)


def test_cmakes_default_arch_is_not_taken_for_a_request(tmp_path):
    project = Project("plain", tmp_path, "-DEARLY_LANGUAGES=CUDA")
    for _ in range(2):
        assert archs(project.configure(env=AMPERE)) == "8.6+PTX (the detected GPUs)"
    chosen = project.configure("-DOWN_ARCHITECTURES=75", env=AMPERE)
    assert archs(chosen) == "7.5+PTX (the project's CUDA_ARCHITECTURES)"


def test_a_vendored_package_and_a_user_who_overrides_stale_archs(tmp_path):
    project = Project("plain", tmp_path, f"-DVENDORED={ROOT}", "-DOWN_ARCHITECTURES=70;80")
    done = project.configure("-DCMAKE_PREFIX_PATH=", env={**AMPERE, "TORCH_CUDA_ARCH_LIST": "8.9"})
    assert archs(done).startswith("8.9 (")
    project.build()
    assert project.import_("plain", AMPERE)[0] == "error"
    cache = (tmp_path / "CMakeCache.txt").read_text()
    assert ("CMAKE_BUILD_TYPE:STRING=\n" in cache, "BUILD_TESTING" in cache) == (True, False)
    assert "TORCH_CUDA_ARCH_LIST is no longer in the environment" in project.refusal(env=AMPERE)


def test_a_cross_compile_ignores_this_machines_gpus(tmp_path):
    project = Project("plain", tmp_path, "-DCMAKE_SYSTEM_NAME=Linux")
    emulator = "-DCMAKE_CROSSCOMPILING_EMULATOR=env"
    assert "no GPU, so" in archs(project.configure(emulator, env=AMPERE))


def test_no_toolkit_and_then_one_and_then_another(tmp_path):
    project = Project("plain", tmp_path / "build")
    nowhere = {"TORCH_ARCH_GUARD_TOOLKITS": str(tmp_path)}
    assert "no nvcc was found.\nFix: install CUDA 11.8 with g++ 11" in project.refusal(
        env=fake_driver("GT 730:3.5", **nowhere)
    )
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nvcc").write_text(f'#!/bin/sh\nexec "{WHEEL_TOOLKIT}/bin/nvcc" "$@"\n')
    (tmp_path / "bin/nvcc").chmod(0o755)
    for toolkit in (tmp_path, WHEEL_TOOLKIT):
        done = project.configure(env={**AMPERE, "TORCH_ARCH_GUARD_TOOLKITS": str(toolkit)})
        assert f"at {toolkit}/bin/nvcc\n" in done.stdout
        assert "CUDA compiler identification" in done.stdout


def test_make_with_a_moved_package_and_odd_paths(tmp_path):
    odd = tmp_path / "päth with spaces"
    shutil.copytree(PREFIX, odd / "prefix")
    shutil.copytree(Project("plain", tmp_path).source.parent, odd / "projects")
    project = Project(odd / "projects/plain", odd / "büild", generator="Unix Makefiles")
    project.options.append(f"-DCMAKE_PREFIX_PATH={odd / 'prefix'}")
    project.configure(env=AMPERE)
    project.build()
    assert run("grep", "-rlF", PREFIX, project.directory, "--include=*.make").stdout == ""
    assert project.import_("plain", fake_driver("7.5"))[0] == "error"
    project.configure(env=AMPERE)
    assert "Building" not in project.build().stdout


def test_ninja_multi_config(tmp_path):
    project = Project("plain", tmp_path, generator="Ninja Multi-Config")
    project.configure("-DCMAKE_CUDA_FLAGS_RELEASE=-O3 -arch=sm_90", env=AMPERE)
    for config in ("Debug", "Release"):
        project.build("--config", config)
        assert cuobjdump(tmp_path / config / "plain.so") == {"sm_86", "compute_86"}


@pytest.mark.skipif(not shutil.which("ccache"), reason="ccache is not installed")
def test_ccache_never_returns_another_gpus_object(project):
    for gpu in ("8.0", "8.9", "8.0"):
        project.configure(env=fake_driver(gpu))
        assert "ccache" in project.build("-v").stdout
        number = gpu.replace(".", "")
        assert cuobjdump(project.file("plain")) == {f"sm_{number}", f"compute_{number}"}
