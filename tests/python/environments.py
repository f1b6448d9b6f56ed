"""This module makes small Python environments whose libraries are ELF files with real fatbins.

The libraries are laid out and linked as in torch's wheels and conda packages. nvcc compiles one
kernel, and its images are relabelled with the archs and toolkits that today's nvcc no longer has.
"""

import functools
import json
import re
import struct
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from harness import cli, fake_driver
from samples import FATBIN_MAGIC, compile_cuda, fatbin_entries, gencode

MODULE = sysconfig.get_config_var("EXT_SUFFIX")
# These symbols are c10::Error::Error(c10::SourceLocation, std::string) in libstdc++'s two ABIs.
NEW_ABI = "_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
OLD_ABI = "_ZN3c105ErrorC1ENS_14SourceLocationESs"
MODERN = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"


@functools.lru_cache(maxsize=None)
def _compiled(kernel):
    """Compiles a kernel of this name, and returns {"sm" or "compute": (header, payload)}."""
    with tempfile.TemporaryDirectory() as work:
        source = f"__global__ void {kernel}(float* x) {{ *x += 1; }}"
        flags = ["-fatbin", "--compress-mode=none", *gencode("sm_75", "compute_75")]
        data = compile_cuda(Path(work, "kernel"), source, *flags).read_bytes()
    images = {}
    for at in fatbin_entries(data):
        header, payload = struct.unpack_from("<IQ", data, at + 4)
        parts = data[at : at + header], data[at + header : at + header + payload]
        images["compute" if data[at] == 1 else "sm"] = parts
    return images


def fatbin(images, cuda="13.0", kernel="nms", zstd=False):
    """Returns a fatbin of `images`, such as "sm_35 compute_90", labelled as built by `cuda`."""
    major, minor = map(int, cuda.split("."))
    body = b""
    for image in images.split():
        kind, arch = image.split("_")
        header, payload = _compiled(kernel)[kind]
        header = bytearray(header)
        payload = re.sub(rb"(?<=, release )\d\d\.\d", cuda.ljust(4).encode(), payload)
        flags = struct.unpack_from("<Q", header, 40)[0] | 0x100000 * arch.endswith("a")
        if kind == "compute":
            struct.pack_into("<HH", header, 24, minor, major - 4)
        if zstd:  # The zstd frame holds one uncompressed block.
            size = len(payload)
            frame = (
                struct.pack("<IBI", 0xFD2FB528, 0xA0, size) + struct.pack("<I", size * 8 + 1)[:3]
            )
            payload = frame + payload
            struct.pack_into("<I", header, 16, len(payload))
            struct.pack_into("<Q", header, 56, size)
            payload += bytes(-len(payload) % 8)
            flags |= 0x8000
        struct.pack_into("<Q", header, 8, len(payload))
        struct.pack_into("<I", header, 28, int(arch.rstrip("a")))
        struct.pack_into("<Q", header, 40, flags)
        body += header + payload
    return FATBIN_MAGIC + struct.pack("<Q", len(body)) + body


def library(path, *needed, code=b"", defines=(), uses=(), rpath="", runpath="", source=""):
    """Links a shared library that needs the libraries of these names, wherever they may be."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "code").write_bytes(code)
        lines = ['.section .note.GNU-stack,""', ".data"]
        lines += [f".globl {name}\n{name}: .quad 0" for name in defines]
        lines += [f".quad {name}" for name in uses]
        lines += ['.section .nv_fatbin,"a"', ".balign 8", '.incbin "code"'] * bool(code)
        Path(work, "data.s").write_text("\n".join(lines) + "\n")
        Path(work, "source.c").write_text(source)
        steps = [["as", "data.s", "-o", "data.o"], ["as", "/dev/null", "-o", "empty.o"]]
        steps += [["ld", "-shared", "empty.o", "-soname", name, "-o", name] for name in needed]
        link = ["ld", "-shared", "--build-id", "-z", "noexecstack", "data.o", *needed]
        if source:
            include = f"-I{sysconfig.get_path('include')}"
            steps.append(["gcc", "-fPIC", include, "-c", "source.c"])
            link.append("source.o")
        if rpath or runpath:
            link += [f"--{'dis' if rpath else 'en'}able-new-dtags", "-rpath", rpath or runpath]
        for step in [*steps, [*link, "-soname", path.name, "-o", path]]:
            subprocess.run(step, cwd=work, check=True)
    return path


def cudart_name(cuda):
    major = int(cuda.split(".")[0])
    return "libcudart.so." + (cuda if major < 11 else "11.0" if major == 11 else str(major))


def cudnn(directory, release):
    """Writes a fake cuDNN. Like the real one, it opens its parts by name, through a RUNPATH."""
    source = """#include <dlfcn.h>
    int release(void) { return *(int*)dlsym(dlopen("libcudnn_cnn_infer.so.8", 2), "part"); }"""
    library(directory / "libcudnn_cnn_infer.so.8", source=f"int part = {release};")
    library(directory / "libcudnn.so.8", runpath="$ORIGIN", source=source, defines=[f"v{release}"])


def toolkit(directory, cuda, archs="50 60 70 75 80 86 90", gcc=99):
    """Writes a fake CUDA toolkit, whose nvcc only prints its version and its archs."""
    nvcc = directory / "bin/nvcc"
    nvcc.parent.mkdir(parents=True)
    codes = " ".join(f"sm_{arch}" for arch in archs.split())
    nvcc.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && echo "release {cuda}, V{cuda}.1" || echo {codes}\n'
    )
    nvcc.chmod(0o755)
    (directory / "include/crt").mkdir(parents=True)
    (directory / "include/crt/host_config.h").write_text(f"#if __GNUC__ > {gcc}\n")
    runtime = library(directory / "lib64" / cudart_name(cuda), defines=["toolkit"])
    runtime.with_name(f"libcudart.so.{cuda}.1").symlink_to(runtime.name)
    return directory


def compiler(path, major):
    """Writes a fake GCC, which only prints its version."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\necho '#define __GNUC__ {major}'\n")
    path.chmod(0o755)
    return path


def limit_cxx(site, row):
    """Gives a fake torch a cpp_extension.py whose table of supported GCC versions has this row."""
    (site / "torch/utils").mkdir(exist_ok=True)
    table = f"import os\nCUDA_GCC_VERSIONS = {{\n    {row},\n}}\n"
    (site / "torch/utils/cpp_extension.py").write_text(table)


_TORCH_SOURCE = """import ctypes, os, types
ctypes.CDLL(os.path.dirname(__file__) + "/_C{}")
ops = types.SimpleNamespace(load_library=ctypes.CDLL)
"""
_MODULE_SOURCE = """#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_ext", 0, -1};
PyMODINIT_FUNC PyInit__ext(void) { return PyModule_Create(&definition); }
"""


class Environment:
    """An Environment is a virtual environment that a test fills with fake packages."""

    def __init__(self, directory):
        self.directory = Path(directory)
        venv.create(self.directory, symlinks=True)
        self.python = self.directory / "bin/python"
        self.site = self.directory / "lib/python{}.{}/site-packages".format(*sys.version_info)
        (self.site / "pip").mkdir()  # The real pip takes seconds to install.

    def torch(self, images="", cuda=None, version="2.5.1", abi=NEW_ABI, hip=None, layout="pip"):
        """Installs a fake torch with these images. Without `cuda`, it is a CPU-only build.

        `layout` is "pip", "conda" or "runpath". The last is a wheel that finds its libraries
        through a RUNPATH, which LD_LIBRARY_PATH overrides.
        """
        root = self.site / "torch"
        (root / "lib").mkdir(parents=True)
        (root / "__init__.py").write_text(_TORCH_SOURCE.format(MODULE))
        (root / "version.py").write_text(
            f"__version__ = {version!r}\ncuda = {cuda!r}\nhip = {hip!r}\n"
        )
        conda = layout == "conda"
        own = self.directory / "lib" if conda else root / "lib"
        search = "$ORIGIN:$ORIGIN/../../nvidia/cudnn/lib:$ORIGIN/../../nvidia/cuda_runtime/lib"
        paths = {"runpath" if layout == "runpath" else "rpath": search}
        device = ["_ZN3c106DeviceC1ERKSs"] * (abi == OLD_ABI)  # c10::Device(const std::string&)
        made = [library(own / "libc10.so", defines=[abi, *device])]
        if cuda:
            cudnn(own if conda else self.site / "nvidia/cudnn/lib", 87)
            library((own if conda else self.site / "nvidia/cuda_runtime/lib") / cudart_name(cuda))
            needed = ["libc10.so", cudart_name(cuda), "libcudnn.so.8"]
            code = fatbin(images, cuda) * 2
            made.append(library(own / "libtorch_cuda.so", *needed, code=code, **paths))
        names = [path.name for path in made]
        library(root / f"_C{MODULE}", *names, rpath="$ORIGIN/../../.." if conda else "$ORIGIN/lib")
        if conda:
            (self.directory / "conda-meta").mkdir()
            for path in made:
                (root / "lib" / path.name).symlink_to(path)
        return self

    def extension(self, name, *needed, code=b"", uses=(NEW_ABI,), file=f"_ext{MODULE}"):
        """Installs a package as pip would, with a module `_ext` that links torch."""
        source = _MODULE_SOURCE if file.startswith("_ext") else ""
        path = library(
            self.site / name / file, "libc10.so", *needed, code=code, uses=uses, source=source
        )
        (self.site / name / "__init__.py").touch()
        record = self.site / f"{name}-1.0.dist-info/RECORD"
        record.parent.mkdir(exist_ok=True)
        record.write_text(f"{name}/__init__.py,,\n")
        return path

    def variables(self, machine=None, *library_path, **more):
        """Returns variables that show `machine`, and hide the real toolkits and hardware."""
        machine = fake_driver() if machine is None else machine
        directories = [*map(str, library_path), machine.get("LD_LIBRARY_PATH", "")]
        return {
            **dict.fromkeys(["CUDA_HOME", "CUDA_PATH", "CUDACXX", "CC", "PYTHONPATH"], ""),
            "TORCH_EXTENSIONS_DIR": str(self.directory / "jit"),
            "PATH": "/usr/bin:/bin",
            "TORCH_ARCH_GUARD_TOOLKITS": str(more.get("CUDA_HOME", self.directory)),
            "TORCH_ARCH_GUARD_SYSROOT": str(self.directory),
            **machine,
            "LD_LIBRARY_PATH": ":".join(filter(None, directories)),
            **{name: str(value) for name, value in more.items()},
        }

    def doctor(self, *arguments, env=None, **options):
        options["cwd"] = options.get("cwd") or self.directory
        env = self.variables() if env is None else env
        return cli("doctor", "--python", self.python, *arguments, env=env, **options)

    def findings(self, machine=None, *library_path, **more):
        done = self.doctor("--json", env=self.variables(machine, *library_path, **more))
        findings = json.loads(done.stdout)["findings"]
        assert done.returncode == any(one["severity"] == "error" for one in findings)
        return findings

    def causes(self, log, machine=None, cwd=None, **more):
        done = self.doctor(
            "--json", "--error", input=log, env=self.variables(machine, **more), cwd=cwd
        )
        return [one for one in json.loads(done.stdout)["findings"] if one["explains_error"]]

    def cause(self, expected, *arguments, **more):
        """Returns the only finding that explains the log. Its id must be `expected`."""
        causes = self.causes(*arguments, **more)
        assert [one["id"] for one in causes] == [expected], causes
        return causes[0]

    def record(self, name, version, directory="", *requirements):
        """Writes the .dist-info directory that pip would leave for a distribution."""
        record = self.site / f"{name}-{version}.dist-info"
        record.mkdir()
        (record / "RECORD").write_text(f"{directory or name}/__init__.py,,\n")
        (record / "METADATA").write_text("".join(f"Requires-Dist: {one}\n" for one in requirements))

    def problems(self, *arguments, **more):
        return [one for one in self.findings(*arguments, **more) if one["severity"] != "ok"]

    def problem(self, expected, *arguments, **more):
        """Returns the only warning or error. `expected` gives its severity and its id."""
        problems = self.problems(*arguments, **more)
        assert [f"{one['severity']} {one['id']}" for one in problems] == [expected], problems
        return problems[0]
