"""These helpers build one project in new directories, to test that a compiler cache is hit."""

import functools
import shutil
import sys

from harness import PREFIX, fake_driver, run
from setup_projects import PACKAGE

_FILES = {
    "host.cpp": "#include <ATen/cuda/CUDAContext.h>\nint host() { return 1; }\n",
    "kernel.cu": "#include <ATen/cuda/CUDAContext.h>\n__global__ void kernel() {}\n",
    "setup.py": """\
from setuptools import setup
from torch_arch_guard.setuptools import BuildExtension, CUDAExtension
shared = CUDAExtension("shared", ["host.cpp", "kernel.cu"])
setup(name="shared", ext_modules=[shared], cmdclass={"build_ext": BuildExtension})
""",
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.24)
project(shared LANGUAGES CXX)
find_package(TorchArchGuard REQUIRED)
torch_arch_guard_add_extension(shared SOURCES host.cpp kernel.cu)
""",
}


def _with_pip(directory, launcher, env):
    """Builds a wheel from an archive, which pip unpacks into a new temporary directory."""
    archive = shutil.make_archive(directory / "shared", "gztar", directory, "source")
    options = ["-v", "--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir"]
    done = run(sys.executable, "-m", "pip", "wheel", *options, archive, env=env, cwd=directory)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def _with_cmake(generator, directory, launcher, env):
    options = [f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("CXX", "CUDA")]
    options += [f"-DCMAKE_PREFIX_PATH={PREFIX}", f"-DPython_EXECUTABLE={sys.executable}"]
    build = directory / f"build-{directory.name}"
    run(
        "cmake",
        "-G",
        generator,
        "-S",
        directory / "source",
        "-B",
        build,
        *options,
        env=env,
        check=True,
    )
    output = run("cmake", "--build", build, env=env, check=True).stdout
    again = run("cmake", "--build", build, env=env, check=True).stdout
    assert "Building" not in again
    assert "Linking" not in again
    return output


BUILDERS = {
    "pip": _with_pip,
    "ninja": functools.partial(_with_cmake, "Ninja"),
    "make": functools.partial(_with_cmake, "Unix Makefiles"),
}


def build_afresh(builder, directory, launcher, env):
    """Builds the project as another machine would, sharing nothing but the compiler cache."""
    (directory / "source").mkdir(parents=True)
    for name, text in _FILES.items():
        (directory / "source" / name).write_text(text)
    env = {
        **fake_driver("8.6"),
        **PACKAGE,
        "TORCH_ARCH_GUARD_CACHE": str(directory / "cache"),
        **env,
    }
    assert "compiled 2 sources with pruned headers\n" in BUILDERS[builder](directory, launcher, env)
