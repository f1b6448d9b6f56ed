"""Our verdict on a kernel for each target, against what a launch does."""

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
_CONTEXTS = 6  # at a time
_LAUNCH = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).launch())"
# cudaError_t for code that does not fit. Any other error says nothing of the rules.
_NO_FIT = {"98", "200", "209", "218", "221", "222", "223", "500"}
_KERNEL = ROOT / "tests/projects/kernel.cu"


def build_kernel(rig: Rig, library: Path, flags: list[str], nvcc: str | Path = "nvcc") -> Path:
    rig.run(nvcc, "-shared", "-Xcompiler=-fPIC", *flags, _KERNEL, "-o", library)
    return library


def launch(rig: Rig, gpu: dict[str, str], library: Path, env: Variables | None = None) -> str:
    """Gives "0" if the library's kernel ran and was right, and otherwise CUDA's error."""
    variables = {**rig.only(gpu), "CUDA_CACHE_DISABLE": "1", **(env or {})}
    done = rig.attempt(rig.python, "-S", "-c", _LAUNCH, library, env=variables)
    return done.stdout.strip() or f"exit code {done.returncode}"


def _build(rig: Rig, nvcc_version: str, images: str) -> Path:
    """`images` is such as "sm_90a" or "sm_75+compute_75"."""
    flags = [f"-gencode=arch=compute_{one.split('_')[1]},code={one}" for one in images.split("+")]

    def make(directory: Path) -> None:
        directory.mkdir()
        build_kernel(rig, directory / f"{images}.so", flags)

    recipe = f"{flags} {_KERNEL.read_text()} {nvcc_version}"
    return cached(rig.directory / "rules" / images, recipe, make) / f"{images}.so"


def _compare(
    part: Part,
    rig: Rig,
    title: str,
    files: list[Path],
    env: Variables,
    truth: Callable[[Path], str],
) -> None:
    """`truth` gives "0" for a kernel that runs, else CUDA's error."""
    results = rig.ask("check", *files, env=env)["results"]
    ours = {Path(result["path"]): result for result in results}
    with ThreadPoolExecutor(_CONTEXTS if rig.is_real else 1) as pool:
        theirs = dict(zip(files, pool.map(truth, files)))
    # A small or exclusive card may not have had room for them all.
    theirs.update({path: truth(path) for path in files if theirs[path] not in {"0", *_NO_FIT}})
    wrong = [
        f"{path.stem}: we say {ours[path]['status']} ({ours[path]['reason']}); the answer is {code}"
        for path, code in theirs.items()
        if code not in ({"0"} if ours[path]["status"] in ("native", "jit") else _NO_FIT)
    ]
    part.check(f"{title}: {len(files)} kernels fare as we say", not wrong, "\n".join(wrong))
    answers = sorted(set(theirs.values()))
    rows = (f"{one}: {' '.join(p.stem for p in files if theirs[p] == one)}" for one in answers)
    part.note("CUDA's code for each; 0 ran" if rig.is_real else "0 fits", "\n".join(rows))


def _launch_all(part: Part, rig: Rig, gpu: dict[str, str], files: list[Path]) -> None:
    for variable in ("", *_JIT_VARIABLES):
        env = {**rig.only(gpu), **({variable: "1"} if variable else {})}
        # The variables for NVVM IR too should act as those for PTX, which a few kernels can show.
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


def _rehearse(part: Part, rig: Rig, nvcc: Path, files: list[Path]) -> None:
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
            env = {**rig.only(gpu), "TORCH_ARCH_GUARD_DRIVER": oracle.linker_version()}
            _compare(part, rig, f"{gpu['name']}, by ptxas and nvJitLink", files, env, fits)


def check_rules(part: Part, rig: Rig) -> None:
    nvcc = Path(shutil.which("nvcc") or "nvcc")
    (rig.directory / "rules").mkdir(exist_ok=True)
    targets = nvcc_targets(nvcc)
    gpus = {gpu["capability"].replace(".", ""): gpu for gpu in rig.gpus}
    names = [f"{kind}_{target}" for kind in ("sm", "compute") for target in targets]
    # With both kinds in a file, one that fits stands beside one that may not.
    mixed = sorted({targets[0], targets[-1], *gpus}.intersection(targets))
    names += [f"sm_{sass}+compute_{ptx}" for sass in mixed for ptx in mixed]
    version = rig.run("nvcc", "--version")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        files = list(pool.map(lambda name: _build(rig, version, name), names))
    if not rig.is_real:
        _rehearse(part, rig, nvcc, files)
        return
    for gpu in gpus.values():
        _launch_all(part, rig, gpu, files)
