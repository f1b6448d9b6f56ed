"""These tests build mmdet 1.0rc4 from PyPI under `run`.

It was written for torch 1.1, and its archive includes the modules that its author had built.
"""

import hashlib
import os

from harness import CLI, WHEEL_TOOLKIT, cuobjdump, fake_driver, run
from users import UV, User, simulated, summary

from tools import environment, toolchains

CUDA_MODULES = {
    "nms_cuda",
    "roi_align_cuda",
    "roi_pool_cuda",
    "deform_conv_cuda",
    "deform_pool_cuda",
    "sigmoid_focal_loss_cuda",
    "masked_conv2d_cuda",
}
# mmdet.ops itself needs an mmcv of 2019, so each module is loaded from its file.
LOAD = """
import glob, importlib.machinery as m, importlib.util as u, os, torch
modules = {}
for path in glob.glob("mmdet/ops/*/*" + m.EXTENSION_SUFFIXES[0]):
    spec = u.spec_from_file_location(os.path.basename(path).split(".")[0], path)
    modules[spec.name] = u.module_from_spec(spec)
    spec.loader.exec_module(modules[spec.name])
assert len(modules) == 9, modules
"""
# mmdet counts both edge pixels of a box, as examples/mmdet_ops does with offset=1.
COMPARE_NMS = """
import mmdet_ops
torch.manual_seed(0)
corners = torch.rand(2000, 2) * 400
boxes, scores = torch.cat([corners, corners + 5 + torch.rand(2000, 2) * 60], 1), torch.rand(2000)
original = modules["nms_cpu"].nms(torch.cat([boxes, scores[:, None]], 1), 0.5).tolist()
assert original == sorted(mmdet_ops.nms(boxes, scores, 0.5, offset=1)[1].tolist())
assert original != sorted(mmdet_ops.nms(boxes, scores, 0.5, offset=0)[1].tolist())
"""


def archs_of(directory, toolkit=None):
    files = [path for path in directory.glob("mmdet/ops/*/*_cuda.*.so") if "-37m-" not in path.name]
    assert {path.name.split(".")[0] for path in files} == CUDA_MODULES
    (archs,) = {frozenset(cuobjdump(path, *filter(None, [toolkit]))) for path in files}
    return archs


def sources_of(directory):
    """Returns the hash of each source, except the two files that mmdet's setup.py writes."""
    files = [
        path for path in directory.glob("mmdet/**/*.*") if path.suffix in (".cu", ".cpp", ".py")
    ]
    written = ("version.py", "soft_nms_cpu.cpp")
    return {p: hashlib.sha256(p.read_bytes()).digest() for p in files if p.name not in written}


def test_todays_torch(tmp_path):
    directory = tmp_path / "mmdet"
    toolchains.unpack_sdist("mmdet", "1.0rc4", directory)
    before = sources_of(directory)
    user = User(tmp_path / "env")
    user.add("cython", "pytest-runner")
    build = (user.python, "setup.py", "build_ext", "--inplace")

    done = user.run(*build, env=simulated("RTX 5090"), cwd=directory, timeout=3600)
    print(summary(done))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "built 8 modules" in summary(done)  # the Cython one uses no torch
    assert archs_of(directory) == {"sm_120", "compute_120"}
    assert sources_of(directory) == before
    example = str(environment.build_example())
    user.script(
        LOAD + COMPARE_NMS, env={**fake_driver(), "PYTHONPATH": example}, cwd=directory, check=True
    )

    done = user.script(LOAD, env=simulated("T4"), cwd=directory)
    assert summary(done).startswith("torch-arch-guard: mmdet has no GPU code for this")
    (fix,) = {line for line in done.stderr.splitlines() if "torch-arch-guard run --" in line}
    env = simulated("T4", PATH=f"{CLI.parent}{os.pathsep}{os.environ['PATH']}")
    user.run_directly("sh", "-c", fix, env=env, check=True, timeout=3600)
    assert archs_of(directory) == {"sm_75", "compute_75"}
    user.script(LOAD, env=simulated("T4"), cwd=directory, check=True)


def test_gt_730(tmp_path):
    directory = tmp_path / "mmdet"
    toolchains.unpack_sdist("mmdet", "1.0rc4", directory)
    python, toolkit = toolchains.torch_2_5_1() / "bin/python", toolchains.nvcc_11_8()
    more = tmp_path / "more"
    run(
        UV,
        "pip",
        "install",
        "--python",
        python,
        "--target",
        more,
        "cython",
        "pytest-runner",
        "setuptools",
        check=True,
    )
    # The first toolkit does not support that GPU, and nothing names a host compiler for the second.
    toolkits = os.pathsep.join(map(str, (WHEEL_TOOLKIT, toolkit)))
    env = simulated("3.5", TORCH_ARCH_GUARD_DRIVER="470", TORCH_ARCH_GUARD_TOOLKITS=toolkits)
    env["PYTHONPATH"] = str(more)
    command = (CLI, "run", "--", python)
    done = run(*command, "setup.py", "build_ext", "--inplace", env=env, cwd=directory, timeout=3600)
    print(summary(done))
    assert done.returncode == 0, done.stdout + done.stderr
    assert archs_of(directory, toolkit) == {"sm_35", "compute_35"}
    run(*command, "-c", LOAD, env=env, cwd=directory, check=True)
