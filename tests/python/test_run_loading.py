"""These tests cover how `run` and enable() check unguarded extensions before they load."""

import shutil
import sys
import sysconfig

import pytest
from harness import PREFIX, PROJECTS, SITE, fake_driver, run
from users import simulated, summary

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Returns link(path, arch), which builds an unguarded module that links torch at `path`."""
    directory = tmp_path_factory.mktemp("objects")

    def link(path, arch, *more):
        kernel = directory / f"{arch}.o"
        if not kernel.exists():
            flags = ("-c", "-Xcompiler=-fPIC", f"-gencode=arch=compute_{arch},code=sm_{arch}")
            run("nvcc", *flags, PROJECTS / "kernel.cu", "-o", kernel, check=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        module = (PROJECTS / "unmodified/module.cpp", f"-DMODULE={path.name.split('.')[0]}")
        flags = ("-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "-Wl,--no-as-needed")
        cudart = next(SITE.glob("nvidia/cu13/lib/libcudart.so.*"))
        libraries = (SITE / "torch/lib/libc10.so", cudart)
        search = [f"-Wl,-rpath,{library.parent}" for library in libraries]
        run("c++", *flags, *module, *more, kernel, *libraries, *search, "-o", path, check=True)
        return path

    return link


@pytest.fixture
def clone(compiled, tmp_path):
    """Returns a source directory with a package that was built in place for 7.5."""
    compiled(tmp_path / f"detector/_C{SUFFIX}", "75")
    (tmp_path / "detector/__init__.py").touch()
    (tmp_path / "setup.py").touch()
    return tmp_path


@pytest.mark.compiler
@pytest.mark.parametrize(
    "statement",
    [
        "import detector._C",
        f"import ctypes; ctypes.CDLL('detector/_C{SUFFIX}')",
        f"import torch; torch.ops.load_library('detector/_C{SUFFIX}')",
    ],
)
def test_a_refusal_is_seen_through_a_bare_except(user, clone, statement):
    code = f"try: {statement}\nexcept: print('refused')"
    done = user.script(code, env=fake_driver("RTX 5090:12.0"), cwd=clone)
    assert (done.stdout, summary(done)) == (
        "refused\n",
        "torch-arch-guard: detector has no GPU code for this machine.\n"
        "  GPU 0    RTX 5090, compute capability 12.0 (driver 595.45.04, CUDA 13.2)\n"
        + summary(done).splitlines(keepends=True)[2]
        + "  libtorch 2.16.0+cu132 has 7.5 8.0 8.6 9.0 10.0 12.0: fine\n"
        "Fix: Build detector again:\n"
        f"  cd {clone} && torch-arch-guard run -- {user.python} setup.py build_ext --inplace\n"
        "To load anyway, for CPU use: TORCH_ARCH_GUARD=warn\n",
    )
    assert "\n  detector built for 7.5" in summary(done)


@pytest.mark.compiler
def test_when_it_is_silent_and_when_it_only_warns(user, clone):
    for env in (fake_driver("7.5"), fake_driver(), simulated("12.0", TORCH_ARCH_GUARD="off")):
        done = user.script("import detector._C", env=env, cwd=clone)
        assert (done.returncode, done.stderr) == (0, "")
    done = user.script(
        "import detector._C", env=simulated("12.0", TORCH_ARCH_GUARD="warn"), cwd=clone
    )
    assert done.returncode == 0 and "detector has no GPU code" in done.stderr


@pytest.mark.compiler
def test_a_child_with_a_path_of_its_own_is_checked_too(user, clone):
    child = "[sys.executable, '-c', 'import detector._C'], env={**os.environ, 'PYTHONPATH': '.'}"
    code = f"import os, subprocess, sys; subprocess.run({child})"
    assert (
        "ImportError: detector has no" in user.script(code, env=simulated("12.0"), cwd=clone).stderr
    )


@pytest.mark.compiler
def test_variants_for_other_gpus_are_no_refusal(user, clone, compiled):
    compiled(clone / f"detector/hopper{SUFFIX}", "90a")
    for arch in ("75", "120"):
        compiled(clone / f"ops_sm{arch}{SUFFIX}", arch)
    for gpu, modules in [("7.5", "detector._C, detector.hopper"), ("12.0", "ops_sm75, ops_sm120")]:
        done = user.script(f"import {modules}", env=simulated(gpu), cwd=clone)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.compiler
def test_modules_whose_names_differ_in_a_digit_are_no_variants(user, tmp_path, compiled):
    compiled(tmp_path / f"op1{SUFFIX}", "75")
    compiled(tmp_path / f"op2{SUFFIX}", "120")
    done = user.script("import op1", env=simulated("12.0"), cwd=tmp_path)
    assert "ImportError: op1 has no GPU code" in done.stderr


@pytest.mark.compiler
def test_a_setup_py_is_not_what_built_a_cmake_directory(user, clone, compiled):
    compiled(clone / f"build/ops{SUFFIX}", "75")
    (clone / "build/CMakeCache.txt").touch()
    output = user.script("import ops", env=simulated("12.0"), cwd=clone / "build").stderr
    assert "Fix: Build ops again, in its source directory:" in output and "setup.py" not in output


@pytest.mark.compiler
def test_a_module_built_for_another_torch(user, clone, compiled):
    (clone / "old.cpp").write_text("namespace c10 { int gone(); }\nint value = c10::gone();\n")
    compiled(clone / f"detector/_C{SUFFIX}", "75", clone / "old.cpp")
    done = user.script("try: import detector._C\nexcept ImportError: pass", cwd=clone)
    assert done.stderr.startswith("torch-arch-guard: _C was built for another torch")
    assert "\n  needs c10::gone()\nFix: Build detector again:\n  cd " in done.stderr


@pytest.mark.compiler
def test_an_installed_package_that_has_nothing_to_do_with_torch(user):
    (user.site / "trees-1.0.dist-info").mkdir()
    (user.site / "trees-1.0.dist-info/RECORD").write_text("trees/libtrees.so,,\n")
    (user.site / "trees").mkdir()
    library = user.site / "trees/libtrees.so"
    flags = ("-shared", "-Xcompiler=-fPIC", "-gencode=arch=compute_75,code=sm_75")
    run("nvcc", *flags, PROJECTS / "kernel.cu", "-o", library, check=True)
    code = f"import ctypes; ctypes.CDLL({str(library)!r})"
    assert user.script(code, env=simulated("12.0")).stderr == ""
    metadata = user.site / "trees-1.0.dist-info/METADATA"
    metadata.write_text('Requires-Dist: torch; extra == "test"\nRequires-Dist: torchless\n')
    assert user.script(code, env=simulated("12.0")).stderr == ""
    metadata.write_text("Name: trees\nRequires-Dist: torch>=2\n")
    assert "OSError: trees has no GPU code" in user.script(code, env=simulated("12.0")).stderr
    old_driver = simulated("7.5", TORCH_ARCH_GUARD_DRIVER="535")
    fix = "Fix: Update to driver 580 (CUDA 13.0) or newer, or keep the driver. Install CUDA 12.9 or"
    assert fix in user.script(code, env=old_driver).stderr
    shutil.rmtree(user.site / "trees-1.0.dist-info")
    assert user.script(code, env=simulated("12.0")).stderr == ""


def test_stock_packages_pass_in_silence(user):
    done = user.script("import torch, torchvision, triton", env=simulated("RTX 5090"))
    assert (done.returncode, summary(done)) == (0, "")


@pytest.mark.torch
@pytest.mark.compiler
def test_enable(clone):
    code = """
import ctypes, subprocess, sys, torch_arch_guard
torch_arch_guard.enable()
torch_arch_guard.enable()
print(subprocess.run([sys.executable, "-c", "import detector._C"], capture_output=True).returncode)
import detector._C
"""
    (clone / "tmp").mkdir()
    env = simulated(
        "12.0", PYTHONPATH=str(PREFIX / "share/torch-arch-guard/python"), TMPDIR=str(clone / "tmp")
    )
    done = run(sys.executable, "-c", code, env=env, cwd=clone)
    assert done.stdout == "1\n" and "ImportError: detector has no GPU code" in done.stderr
    assert list((clone / "tmp").iterdir()) == []
