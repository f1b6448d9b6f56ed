"""These tests build and import projects that link the real CUDA libtorch."""

import os
import shutil

import pytest
from harness import CMAKE, ROOT, SITE, Project, cli_json, cuobjdump, fake_driver, run
from samples import compile_cuda, gencode, link

pytestmark = pytest.mark.torch

TWO_CARDS = fake_driver("8.6", "7.5")
PLAN = {"sm_75", "sm_86", "compute_86"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project("torch_extension", tmp_path_factory.mktemp("torch"))
    project.configure(env=TWO_CARDS)
    project.build()
    return project


@pytest.mark.compiler
def test_two_lines_make_a_working_module(project):
    assert cuobjdump(project.file("nms_ext")) == PLAN
    code = "m.doubled(__import__('torch').tensor([1., 2.])).tolist()"
    assert project.evaluate("nms_ext", code, fake_driver("8.6")) == [2, 4]


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("gpus", "cuda", "severity", "start"),
    [
        ([], "13.2", "silent", ""),
        (["8.6"], "13.0", "silent", ""),
        (["8.9"], "13.2", "silent", ""),
        (["12.0"], "13.2", "warning", "nms_ext has only PTX"),
        (["12.0"], "13.0", "error", "The driver of this machine is too old for nms_ext"),
        (["6.1"], "13.0", "error", "nms_ext and libtorch have no GPU code"),
        (["6.1", "8.6"], "13.0", "warning", "nms_ext can use only some"),
        (["11.0"], "13.2", "error", "libtorch has no GPU code"),
        (["8.6"], "12.2", "warning", "The driver of this machine is too old for libtorch"),
    ],
)
def test_judges_the_module_and_libtorch(project, gpus, cuda, severity, start):
    found, message = project.import_("nms_ext", fake_driver(*gpus, cuda=cuda))
    assert (found, message[: len(start)]) == (severity, start)


@pytest.mark.compiler
def test_import_leaves_cuda_usable_after_a_fork(project, tmp_path):
    code = """
import os, torch, nms_ext
if os.fork() == 0:
    verdict = nms_ext.__arch_report__()["results"][0]["libtorch"]
    os._exit(torch.cuda._is_in_bad_fork() or verdict != "native")
assert os.wait()[1] == 0
"""
    done = project.script(code, fake_driver("8.6", FAKE_LOG=tmp_path / "calls"))
    assert done.returncode == 0, done.stderr
    assert "cuInit" not in (tmp_path / "calls").read_text()


@pytest.mark.compiler
def test_a_module_for_another_torch_says_so(project, tmp_path):
    module = project.file("nms_ext")
    stale = module.read_bytes().replace(b'"torch": "2.16', b'"torch": "2.15')
    (tmp_path / module.name).write_bytes(stale)
    for machine in (fake_driver(), fake_driver("8.6")):
        done = run(project.python, "-c", "import torch, nms_ext", env=machine, cwd=tmp_path)
        assert done.returncode == 0
        assert "RuntimeWarning: nms_ext was built for torch 2.15" in done.stderr
    arguments = ["--python", project.python, "--module", tmp_path / module.name]
    findings = cli_json("doctor", *arguments, env=fake_driver("8.6"))["findings"]
    assert "extension-other-torch" in [one["id"] for one in findings]


@pytest.mark.compiler
def test_a_damaged_libtorch_never_crashes_an_import(project, tmp_path):
    kernel = compile_cuda(tmp_path / "k.o", "__global__ void k() {}", *gencode("sm_90"))
    stubs = tmp_path / "stubs.cpp"
    names = [line.split()[1] for line in run("nm", "-u", kernel).stdout.splitlines()]
    stubs.write_text("".join(f'extern "C" void {n}() {{}}' for n in names if "cuda" in n))
    # The guard reads a split build's libtorch_cuda_cu.so in preference to libtorch_cuda.so.
    whole = link(tmp_path / "whole.so", kernel, stubs, "-Wl,-Bsymbolic")
    library = tmp_path / "libtorch_cuda_cu.so"
    code = f"""
import ctypes, os, random, shutil
shutil.copy({str(whole)!r}, {str(library)!r})
ctypes.CDLL({str(library)!r})
import nms_ext
verdict = lambda: nms_ext.__arch_report__()["results"][0]["libtorch"]
assert verdict() == "incompatible"
data, rng = open({str(whole)!r}, "rb").read(), random.Random(3)
for size in range(0, len(data), 97):
    os.remove({str(library)!r})
    garbage = rng.randbytes(rng.choice([0, len(data) - size]))
    open({str(library)!r}, "wb").write(data[:size] + garbage)
    assert size > 2000 or verdict() is None
    verdict()
"""
    done = project.script(code, fake_driver("8.6", TORCH_ARCH_GUARD="warn"))
    assert done.returncode == 0, done.stderr


@pytest.mark.compiler
def test_stops_where_libtorch_supports_no_gpu(project):
    text = project.refusal(env=fake_driver("GT 730:3.5", driver="472.12", cuda="11.4"))
    assert "no code for the GPUs here (3.5). No build of an extension can help." in text
    assert "no GPU, so libtorch's archs" in project.configure().stdout


def torch_like(directory, version, *libraries):
    """Makes a torch with this version.py and some real libraries, and returns its CMake option."""
    (directory / "lib").mkdir(parents=True)
    (directory / "include").symlink_to(SITE / "torch/include")
    (directory / "version.py").write_text(version)
    for name in ("c10", "torch_python", *libraries):
        (directory / f"lib/lib{name}.so").symlink_to(SITE / f"torch/lib/lib{name}.so")
    return f"-DTorch_DIR={directory}/share/cmake/Torch"


@pytest.mark.compiler
def test_other_kinds_of_torch(project, tmp_path):
    cpu = torch_like(tmp_path / "cpu", "__version__ = '2.9.0+cpu'\ncuda = None\n")
    assert "torch 2.9.0+cpu is a CPU-only build" in project.refusal(cpu)
    old = torch_like(tmp_path / "old", "__version__ = '2.6.0'\ncuda = '10.2'\n", "torch_cuda")
    assert "which uses CUDA 10.2: the major versions differ" in project.refusal(old)
    assert "there is no torch there" in project.refusal(f"-DTorch_DIR={tmp_path}")
    assert "(-UTorch_ROOT)" in project.refusal("-UTorch_DIR", f"-DTorch_ROOT={tmp_path}")
    project.configure("-UTorch_ROOT", env=TWO_CARDS)

    rocm = torch_like(tmp_path / "rocm", "__version__ = '2.9.0'\ncuda = None\nhip = '6.4'\n")
    done = Project("plain", tmp_path / "build", "-DEARLY_LANGUAGES=CUDA").configure(rocm)
    assert done.stdout.count("TorchArchGuard") == done.stdout.count("built for ROCm") == 1
    assert "TORCH_ARCH_GUARD" not in (tmp_path / "build/build.ninja").read_text()


@pytest.fixture(scope="module")
def full_toolkit(tmp_path_factory):
    """torch's own package wants the unversioned library names, which NVIDIA's wheels lack."""
    root = os.path.dirname(os.path.dirname(os.path.realpath(shutil.which("nvcc"))))
    if not os.path.exists(f"{root}/lib64/libcublas.so"):
        pytest.skip("find_package(Torch) needs a full CUDA toolkit, and this nvcc is from wheels")
    return f"-DCMAKE_CUDA_COMPILER={root}/bin/nvcc"


@pytest.mark.compiler
@pytest.mark.parametrize("when", ["before", "after"])
def test_beside_find_package_torch(when, full_toolkit, tmp_path):
    project = Project("torch_extension", tmp_path, f"-DFIND_TORCH={when}", full_toolkit)
    project.configure(f"-DTorch_DIR={SITE}/torch/share/cmake/Torch", env=TWO_CARDS)
    project.build("--target", "nms_ext")
    assert cuobjdump(project.file("nms_ext")) == PLAN
    assert project.import_("nms_ext", fake_driver("8.0"))[0] == "error"
    assert "code=sm_90" in run("ninja", "-C", tmp_path, "-t", "commands", "bystander").stdout


@pytest.mark.compiler
def test_libraries_that_only_register_ops(tmp_path):
    project = Project("torch_ops", tmp_path)
    project.configure(env=fake_driver("8.6"))
    project.build()
    code = "import torch; torch.ops.load_library('libops.so'); print('loaded'); "
    done = project.script(code + "torch.ops.guarded.checked(0)", fake_driver("7.5"))
    assert (done.stdout, done.returncode) == ("loaded\n", 1)
    assert "RuntimeError: ops has no GPU code" in done.stderr
    assert project.import_("importable_ops", fake_driver("7.5"))[0] == "error"
    ask = "__import__('torch').ops.guarded.checked(0)"
    assert project.evaluate("importable_ops", ask, fake_driver("8.6")) == 0


@pytest.mark.compiler
def test_libtorch_app(tmp_path):
    project = Project(ROOT / "examples/libtorch_app", tmp_path, "-DTORCH_CUDA_ARCH_LIST=11.0")
    project.configure()
    project.build()
    program = tmp_path / "libtorch_app"
    assert "python" not in run("readelf", "-d", program).stdout.replace(str(SITE), "")
    assert run(program, env={"CUDA_VISIBLE_DEVICES": ""}).stdout == "The sum on cpu is 10000.\n"
    for gpu, culprit in (("8.6", "libtorch_app"), ("11.0", "libtorch")):
        done = run(program, env=fake_driver(gpu))
        assert (done.returncode, done.stderr.split(" has no GPU code")[0]) == (1, culprit)


def test_the_package_installs_without_torch_or_cuda():
    cache = run(CMAKE, "-LA", "-N", os.environ["TAG_BUILD"], check=True).stdout
    assert "CMAKE_CXX_COMPILER" in cache
    assert not [word for word in ("Torch_DIR", "CMAKE_CUDA_COMPILER", "Python") if word in cache]
