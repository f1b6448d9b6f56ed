"""Builds a kernel for every arch, and compares the product's verdicts with real launches."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.gpu.oracle import Oracle, nvcc_targets
from tools.gpu.report import Part
from tools.gpu.rig import Rig, Variables
from tools.shell import ROOT, cached

_JIT_VARIABLES = (
    "CUDA_FORCE_PTX_JIT",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_FORCE_JIT",
    "CUDA_DISABLE_JIT",
)
_CONTEXTS = 6  # how many launches, each with its own CUDA context, run at once
_LAUNCH = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).launch())"
# These cudaError_t values mean that the code cannot run on the GPU. Any other error says nothing
# about the compatibility rules.
_NO_FIT = {"98", "200", "209", "218", "221", "222", "223", "500"}
_KERNEL = ROOT / "tests/projects/kernel.cu"


def build_kernel(rig: Rig, library: Path, flags: list[str], nvcc: str | Path = "nvcc") -> Path:
    rig.run(nvcc, "-shared", "-Xcompiler=-fPIC", *flags, _KERNEL, "-o", library)
    return library


def launch(rig: Rig, gpu: dict[str, str], library: Path, env: Variables | None = None) -> str:
    """Launches the library's kernel. Returns "0" if its result is right, or else CUDA's error."""
    variables = {**rig.select_gpu(gpu), "CUDA_CACHE_DISABLE": "1", **(env or {})}
    done = rig.attempt(rig.python, "-S", "-c", _LAUNCH, library, env=variables)
    return done.stdout.strip() or f"exit code {done.returncode}"


def _build(rig: Rig, nvcc_version: str, images: str) -> Path:
    """Builds and caches a kernel library with `images`, such as "sm_90a" or "sm_75+compute_75"."""
    flags = [f"-gencode=arch=compute_{one.split('_')[1]},code={one}" for one in images.split("+")]

    def make(directory: Path) -> None:
        directory.mkdir()
        build_kernel(rig, directory / f"{images}.so", flags)

    cache_key = f"{flags} {_KERNEL.read_text()} {nvcc_version}"
    return cached(rig.directory / "rules" / images, cache_key, make) / f"{images}.so"


def _compare(
    part: Part,
    rig: Rig,
    title: str,
    files: list[Path],
    env: Variables,
    truth: Callable[[Path], str],
) -> None:
    """Checks that the verdict of `check` on each file agrees with `truth`.

    `truth` returns "0" for a kernel that runs, and otherwise CUDA's error code.
    """
    results = rig.cli_json("check", *files, env=env)["results"]
    verdicts = {Path(result["path"]): result for result in results}
    with ThreadPoolExecutor(_CONTEXTS if rig.is_real else 1) as pool:
        outcomes = dict(zip(files, pool.map(truth, files)))
    # A small GPU, or one in exclusive mode, may have refused parallel launches, so those that
    # failed for another reason are repeated one at a time.
    outcomes.update({path: truth(path) for path in files if outcomes[path] not in {"0", *_NO_FIT}})
    wrong = [
        f"{path.stem}: `check` says {verdicts[path]['status']} ({verdicts[path]['reason']}); "
        f"the CUDA code is {code}"
        for path, code in outcomes.items()
        if code not in ({"0"} if verdicts[path]["status"] in ("native", "jit") else _NO_FIT)
    ]
    part.check(f"{title}: {len(files)} kernels behave as predicted", not wrong, "\n".join(wrong))
    answers = sorted(set(outcomes.values()))
    rows = (f"{one}: {' '.join(p.stem for p in files if outcomes[p] == one)}" for one in answers)
    part.note("CUDA's code for each; 0 ran" if rig.is_real else "0 fits", "\n".join(rows))


def _launch_all(part: Part, rig: Rig, gpu: dict[str, str], files: list[Path]) -> None:
    for variable in ("", *_JIT_VARIABLES):
        env = {**rig.select_gpu(gpu), **({variable: "1"} if variable else {})}
        # The two variables without PTX in their names also cover NVVM IR. They should act like the
        # PTX variables, so a few kernels are enough to test them.
        few = variable and "PTX" not in variable
        chosen = [path for path in files if not few or "+" in path.stem]
        _compare(
            part,
            rig,
            f"{gpu['name']} {variable}".strip(),
            chosen,
            env,
            partial(launch, rig, gpu, env=env),
        )


def _dry_run(part: Part, rig: Rig, nvcc: Path, files: list[Path]) -> None:
    """Compares the verdicts with the answers of ptxas and nvJitLink, for lack of a GPU."""
    part.not_run("launches, with and without the JIT variables")
    linkers = [path for site in rig.sites for path in site.glob("nvidia/*/lib/libnvJitLink.so.*")]
    if not linkers:
        part.not_run("nvJitLink's opinion", "this torch did not bring it")
        return
    oracle = Oracle(nvcc, linkers[0], rig.directory / "rules")
    for gpu in rig.gpus:
        number = gpu["capability"].replace(".", "")

        def fits(path: Path, number: str = number) -> str:
            images = (image.split("_") for image in path.stem.split("+"))
            ask = {"sm": oracle.sass_fits, "compute": oracle.ptx_fits}
            return "0" if any(ask[kind](target, number) for kind, target in images) else "209"

        if number in oracle.targets:
            env = {**rig.select_gpu(gpu), "TORCH_ARCH_GUARD_DRIVER": oracle.linker_version()}
            _compare(part, rig, f"{gpu['name']}, by ptxas and nvJitLink", files, env, fits)


def check_rules(part: Part, rig: Rig) -> None:
    nvcc = Path(shutil.which("nvcc") or "nvcc")
    (rig.directory / "rules").mkdir(exist_ok=True)
    targets = nvcc_targets(nvcc)
    gpus = {gpu["capability"].replace(".", ""): gpu for gpu in rig.gpus}
    names = [f"{kind}_{target}" for kind in ("sm", "compute") for target in targets]
    # Files with both SASS and PTX test the case in which one image can run and the other cannot.
    mixed = sorted({targets[0], targets[-1], *gpus}.intersection(targets))
    names += [f"sm_{sass}+compute_{ptx}" for sass in mixed for ptx in mixed]
    version = rig.run("nvcc", "--version")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        files = list(pool.map(lambda name: _build(rig, version, name), names))
    if not rig.is_real:
        _dry_run(part, rig, nvcc, files)
        return
    for gpu in gpus.values():
        _launch_all(part, rig, gpu, files)
