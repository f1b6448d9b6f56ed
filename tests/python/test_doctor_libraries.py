"""These tests cover `doctor`'s checks of NVIDIA's libraries, numpy, Triton, nvcc and the driver."""

import os
import shutil
import time

import pytest
from environments import MODERN, MODULE, NEW_ABI, fatbin, library, toolkit
from harness import WHEEL_TOOLKIT, fake_driver, run

AMPERE = fake_driver("8.6")
PASCAL = fake_driver("GTX 1080 Ti:6.1", driver="570.1", cuda="12.8")
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


def relink_torch(env, *needed, **more):
    search = "$ORIGIN:$ORIGIN/../../nvidia/nccl/lib:$ORIGIN/../../nvidia/cudnn/lib"
    code = fatbin("sm_60 sm_80", "12.6")
    library(env.site / "torch/lib/libtorch_cuda.so", *needed, code=code, rpath=search, **more)


@pytest.mark.compiler
@pytest.mark.parametrize(
    "file, expected, fix",
    [
        ("cudnn/lib/libcudnn_ops.so.9", "error", "nvidia-cudnn-cu12==9.10.2.21"),
        ("nccl/lib/libcublas.so.12", "error", " nvidia-cublas-cu12==12.6.4"),
        ("nccl/lib/libnccl.so.2", "warning", " nvidia-nccl-cu12==2.21.5"),
    ],
)
def test_a_library_of_nvidias_that_has_dropped_the_gpu(env, file, expected, fix):
    env.torch("sm_60", "12.6", "2.8.0")
    env.record(
        "torch", "2.8.0", "", "nvidia-cublas-cu12==12.6.4; x", "nvidia-nccl-cu12 (==2.21.5) ; x"
    )
    path = library(env.site / "nvidia" / file, code=fatbin("sm_75 sm_80 compute_80", "12.6"))
    relink_torch(env, path.name)
    assert fix in env.problem(f"{expected} library-no-code", PASCAL)["fix"]
    assert env.problems(AMPERE) == []
    library(path, code=fatbin("sm_90a", "12.6") + fatbin("sm_60", "12.6"))
    assert env.problems(PASCAL) == []


@pytest.mark.compiler
def test_wheels_of_mixed_versions(env):
    env.torch("sm_80", "12.6").record("torch", "2.5.1", "", "nvidia-nccl-cu12==2.21.5")
    relink_torch(env, "libnccl.so.2", uses=["ncclCommRegister"])
    for defines in (["ncclCommRegister"], ["ncclOld"]):
        library(env.site / "nvidia/nccl/lib/libnccl.so.2", defines=defines)
        done = run(env.python, "-c", "import torch")
        assert len(env.problems()) == done.returncode
    assert env.problem("error torch-mixed-libraries")["fix"].endswith(" nvidia-nccl-cu12==2.21.5")
    env.cause("torch-mixed-libraries", done.stderr)


def versioned(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".map").write_text(f"{version} {{ global: newer; }};")
    flags = (
        "-shared",
        "-xc",
        "-",
        f"-Wl,-soname,{path.name},--version-script={path.with_suffix('.map')}",
    )
    run("gcc", *flags, "-o", path, input="void newer() {}", check=True)
    return path


def test_a_symbol_version_that_is_too_new(healthy):
    module = healthy.extension("ops")
    provider = versioned(healthy.directory / "lib/libnewer.so.6", "GLIBCXX_3.4.99")
    flags = ("-shared", "-fPIC", "-xc", "-", "-xnone", "-Wl,--no-as-needed", provider)
    flags += (healthy.site / "torch/lib/libc10.so", f"-Wl,-rpath,{provider.parent}")
    run("gcc", *flags, "-o", module, input="void newer(); void f() { newer(); }", check=True)
    assert healthy.problems() == []
    versioned(provider, "GLIBCXX_3.4.1")
    found = healthy.problem("error symbol-version")
    assert found["message"] == "ops needs GLIBCXX_3.4.99, which the libnewer.so.6 here lacks."
    healthy.cause("symbol-version", run(healthy.python, "-c", "import torch, ops._ext").stderr)


@pytest.mark.parametrize(
    "torch, numpy, count", [("2.2.2", "2.0.1", 1), ("2.2.2", "1.26.4", 0), ("2.3.0", "2.0.1", 0)]
)
def test_numpy_2(env, torch, numpy, count):
    env.torch(version=torch).record("numpy", numpy)
    assert [one["id"] for one in env.problems()] == ["numpy"] * count


def test_an_extension_without_gpu_code(healthy):
    healthy.extension("tokenizer")
    assert healthy.problems(AMPERE) == []
    healthy.cause(
        "extension-cpu-only", "nms_impl: implementation for device cuda:0 not found.", AMPERE
    )
    source = 'const char* message = "Not compiled with GPU support";'
    library(healthy.extension("ops"), "libc10.so", source=source)
    assert "FORCE_CUDA=1" in healthy.problem("warning extension-cpu-only", AMPERE)["fix"]
    assert healthy.problems() == []


def test_a_library_that_ctypes_loads(healthy):
    for cuda in (126, 128):
        library(healthy.site / f"bits/libbits_cuda{cuda}.so", code=fatbin("sm_75"))
    assert healthy.problems(AMPERE) == []  # The program may never use a GPU.
    assert healthy.cause("extension-no-code", NO_KERNEL, AMPERE)["message"].startswith("bits has")
    healthy.record("bits", "1.0", "", "torch>=2")
    healthy.problem("error extension-no-code", AMPERE)


def test_just_in_time_builds_and_their_locks(healthy):
    built = library(healthy.directory / "jit/ops/ops.so", "libc10.so", code=fatbin("sm_75"))
    lock = built.with_name("lock")
    lock.touch()
    assert healthy.problems(AMPERE) == []
    assert healthy.cause("extension-no-code", NO_KERNEL, AMPERE)["fix"].endswith(f"\n  rm {built}")
    waiting = 'File "torch/utils/file_baton.py", line 51, in wait'
    assert healthy.cause("jit-lock", waiting)["fix"].endswith(f"\n  rm {lock}")
    for path in (built, lock):
        os.utime(path, (0, time.time() - 86400))
    healthy.problem("warning jit-lock")
    (healthy.site / "torch/utils").mkdir()
    (healthy.site / "torch/utils/cpp_extension.py").write_text("with FileLock(lock): pass")
    # A torch with FileLock leaves the file, and does not wait for it.
    assert healthy.problems() == []


def test_a_module_built_in_place(healthy, tmp_path):
    clone = tmp_path / "clone"
    library(clone / f"det/ops/nms_cuda{MODULE}", "libc10.so", code=fatbin("sm_75"), uses=[NEW_ABI])
    for name in ("setup.py", "det/__init__.py", "det/ops/__init__.py"):
        (clone / name).touch()
    assert healthy.causes(NO_KERNEL, AMPERE) == []
    traceback = f'File "{clone}/det/ops/__init__.py", line 3, in nms\n{NO_KERNEL}'
    for found in (
        healthy.cause("extension-no-code", NO_KERNEL, AMPERE, cwd=clone),
        healthy.cause("extension-no-code", traceback, AMPERE),
    ):
        assert f"\n  cd {clone} && torch-arch-guard run " in found["fix"]


def test_a_compiled_module_that_is_missing(healthy, tmp_path):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops/__init__.py").write_text("from . import _ext")

    def message():
        log = run(healthy.python, "-c", "import torch, ops", cwd=tmp_path).stderr
        return healthy.cause("extension-not-built", log, cwd=tmp_path)["message"]

    assert message() == "ops was installed or cloned without its compiled module, _ext."
    (tmp_path / "ops/_ext.cpython-36m-x86_64-linux-gnu.so").touch()
    assert message().startswith("ops was built for another Python")
    healthy.extension("ops")
    assert message().startswith(
        "Python imported the sources of ops, which hide the installed package"
    )


@pytest.mark.compiler
def test_tritons_ptxas(env, tmp_path):
    env.torch("sm_61 sm_80 sm_120", "11.8")
    own = toolkit(env.site / "triton/backends/nvidia", "12.4") / "bin/nvcc"
    own.rename(own.with_name("ptxas"))
    home = toolkit(tmp_path / "cuda", "11.8")
    shutil.copy(home / "bin/nvcc", home / "bin/ptxas")
    old_driver = fake_driver("8.0", driver="470.1", cuda="11.4")
    found = env.problem("warning triton-ptxas", old_driver, CUDA_HOME=home)
    assert found["fix"].endswith(f"export TRITON_PTXAS_PATH={home}/bin/ptxas")
    assert (
        env.problems(old_driver, TRITON_PTXAS_PATH=home / "bin/ptxas") == env.problems(AMPERE) == []
    )
    assert env.problems(fake_driver("6.1", driver="470.1", cuda="11.4")) == []
    assert (
        "cannot build for 12.0"
        in env.problem("warning triton-ptxas", fake_driver("12.0"))["message"]
    )


def test_nvcc_must_compile_a_kernel_to_be_reported_as_working(healthy, tmp_path):
    assert "nvcc" in [one["id"] for one in healthy.findings(CUDA_HOME=WHEEL_TOOLKIT)]
    (tmp_path / "bits").mkdir()
    (tmp_path / "bits/mathcalls.h").write_text(
        "#include_next <bits/mathcalls.h>\nextern double rsqrt(double) noexcept;\n"
    )
    found = healthy.problem("warning nvcc-cannot-compile", CUDA_HOME=WHEEL_TOOLKIT, CPATH=tmp_path)
    assert "glibc" in found["message"]
    found = healthy.problem("warning nvcc-cannot-compile", CUDA_HOME=WHEEL_TOOLKIT, CC="/no/gcc")
    assert found["fix"].endswith("apt install g++")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_a_gpu_that_only_nvml_sees(healthy):
    healthy.problem("error driver-failure", AMPERE, FAKE_INIT_ERROR=100)


def test_blackwell_under_the_closed_modules(healthy):
    for name, value in {"vendor": "0x10de", "class": "0x030000", "device": "0x2b85"}.items():
        write(healthy.directory / "sys/bus/pci/devices/0" / name, value)
    write(
        healthy.directory / "proc/driver/nvidia/version",
        "NVRM version: UNIX Kernel Module  580.95.05",
    )
    assert healthy.cause("driver-no-devices", "No devices were found")["fix"].endswith("580-open")


def test_wsl(healthy, tmp_path):
    write(healthy.directory / "proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2")
    assert healthy.problems(AMPERE) == []
    broken = fake_driver("8.6", FAKE_INIT_ERROR=100)
    assert "only Windows needs a driver" in healthy.problem("error driver-mismatch", broken)["fix"]
    from_windows = shutil.copytree(broken["LD_LIBRARY_PATH"], tmp_path / "wsl/lib")
    assert healthy.problem("error driver-failure", broken, from_windows)["fix"].endswith(
        "wsl --shutdown"
    )


@pytest.mark.compiler
def test_fixes_agree_with_each_other(env, tmp_path):
    env.torch(MODERN, "13.0", "2.11.0").extension("ops", uses=["_ZN2at4goneEv"])
    volta = fake_driver("7.0", driver="580.1", cuda="13.0")
    torch, ops = env.problems(volta, CUDA_HOME=toolkit(tmp_path / "12", "12.8"))
    assert " for CUDA 12." in torch["fix"] and ops["fix"].startswith("Replace torch first.")
    nvcc = env.problems(volta, CUDA_HOME=toolkit(tmp_path / "13", "13.0", "75 80"))[-1]
    assert nvcc["fix"].startswith("To build extensions, install CUDA 12.")
