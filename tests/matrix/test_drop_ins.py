"""These tests use the drop-ins in a third-party project, and with an old torch and Python."""

import shutil
import sys

import pytest
from harness import ROOT, Project, cuobjdump, fake_driver, run
from setup_projects import PACKAGE, copy_sources

from tools import toolchains

TORCH_IMPORT = "from torch.utils import cpp_extension"
DROP_IN_IMPORT = "from torch_arch_guard import setuptools as cpp_extension"


def pip_install(python, source, site, env):
    command = (python, "-m", "pip", "install", "-v", "--no-build-isolation", "--no-deps")
    done = run(*command, "--target", site, source, env={**env, **PACKAGE}, check=True)
    return done.stdout + done.stderr


def test_torchsort_with_only_its_import_changed(tmp_path):
    source = shutil.copytree(toolchains.sources("torchsort==0.1.9"), tmp_path / "source")
    script = (source / "setup.py").read_text()
    assert script.count(TORCH_IMPORT) == 1
    (source / "setup.py").write_text(script.replace(TORCH_IMPORT, DROP_IN_IMPORT))
    ampere = fake_driver("8.6")
    pip_install(sys.executable, source, tmp_path / "site", ampere)

    site = Project(source, tmp_path / "site")
    assert cuobjdump(site.file("isotonic_cuda")) == {"sm_86", "compute_86"}
    sort = "m.soft_sort(__import__('torch').tensor([[2., 1.]]), regularization_strength=.01)"
    assert site.evaluate("torchsort", f"{sort}.round().tolist()", ampere) == [[1, 2]]
    assert site.import_("torch, torchsort.isotonic_cuda", ampere) == ("silent", "")
    assert site.import_("torch, torchsort.isotonic_cuda", fake_driver("7.5"))[0] == "error"


def test_python_3_7_torch_1_13_and_a_kepler(tmp_path):
    if not shutil.which("g++-11"):
        pytest.skip("nvcc 11.8 needs g++-11: apt install g++-11")
    python = toolchains.conda("python-3.7-torch", "python=3.7", "pip") / "bin/python"
    toolchains.pip_install(python, "--quiet", "torch==1.13.1", "numpy")
    toolkit = toolchains.nvcc_11_8()
    k80 = fake_driver("3.7", driver="470.256.02", cuda="11.4")
    env = {**k80, "CUDA_HOME": "", "TORCH_ARCH_GUARD_TOOLKITS": str(toolkit)}

    source = shutil.copytree(ROOT / "examples/setuptools_op", tmp_path / "source")
    assert "redux: left out" in pip_install(python, source, tmp_path / "site", env)
    site = Project(source, tmp_path / "site", python=python)
    assert cuobjdump(site.file("_C"), toolkit) == {"sm_37", "compute_37"}
    assert site.import_("row_sum", k80) == ("silent", "")
    assert site.import_("row_sum", fake_driver("3.5", cuda="11.4"))[0] == "error"

    copy_sources(tmp_path)
    code = (
        "from torch_arch_guard.jit import load\n"
        "print(load('plain', ['module.cpp', 'kernel.cu'], ['-DMODULE=plain'], archs='3.7 8.0',"
        " source_archs={'callee.cu': '8.0'}, build_directory='.').__arch_manifest__['sass'])"
    )
    done = run(python, "-c", code, env={**env, **PACKAGE}, cwd=tmp_path, check=True)
    assert done.stdout == "['sm_37', 'sm_80']\n"
