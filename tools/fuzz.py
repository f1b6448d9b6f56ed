"""Implements `./dev fuzz`, which runs libFuzzer with ASan and UBSan on every parser, with clang."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tools import environment
from tools.environment import PYTHON, WORK
from tools.shell import ROOT, StepError, run, step

_DIRECTORY = WORK / "fuzz"
_FLAGS = "-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined"
_FLAGS += " -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"


def _fuzz(target: str, seeds: list[str], seconds: str) -> str:
    corpus = _DIRECTORY / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        shutil.copy(seed, corpus)
    log = _DIRECTORY / f"{target}.log"
    fuzzer = _DIRECTORY / "build/tests/fuzz/libfuzzer"
    options = ["-timeout=120", f"-artifact_prefix={_DIRECTORY}/{target}-"]
    # The limit is on CPU time. libFuzzer's own limit counts wall time, which keeps running while
    # other programs use the cores.
    limited = ["sh", "-c", 'ulimit -c 0 && ulimit -S -t "$0" && exec "$@"', seconds]
    with log.open("wb") as output:
        command = [*limited, str(fuzzer), *options, str(corpus)]
        env = {**os.environ, "FUZZ_TARGET": target}
        ended = subprocess.run(command, env=env, stderr=output, check=False)
    if ended.returncode != -signal.SIGXCPU:
        raise StepError(f"the {target} fuzzer found something: see {log}")
    progress = [line for line in log.read_text(errors="replace").splitlines() if line[:1] == "#"]
    return f"{target}: nothing found; last progress: {progress[-1] if progress else 'none'}"


def main(arguments: list[str]) -> None:
    seconds = arguments[0] if arguments else "600"
    if not seconds.isdigit() or int(seconds) == 0:
        raise StepError(f"{seconds!r} is not a number of seconds")
    environment.set_up(testing=True)
    step("Building the fuzzers and their seeds")
    options = ["-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_BUILD_TYPE=Fuzz"]
    environment.configure_product(_DIRECTORY / "build", *options, f"-DCMAKE_CXX_FLAGS={_FLAGS}")
    run("cmake", "--build", _DIRECTORY / "build", "--target", "libfuzzer")
    shutil.rmtree(_DIRECTORY / "seeds", ignore_errors=True)
    (_DIRECTORY / "seeds").mkdir()
    seeds = json.loads(
        run(PYTHON, ROOT / "tests/python/samples.py", _DIRECTORY / "seeds", capture=True)
    )

    targets = arguments[1:] or list(seeds)
    for unknown in set(targets) - set(seeds):
        raise StepError(f"there is no fuzzer {unknown!r}; choose from {', '.join(seeds)}")
    step(f"Fuzzing {', '.join(targets)} for {seconds} CPU-seconds each")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(lambda target: _fuzz(target, seeds[target], seconds), targets):
            print(line, flush=True)
