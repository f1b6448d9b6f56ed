"""./dev fuzz: libFuzzer with ASan and UBSan, on every parser. It needs clang."""

from __future__ import annotations

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from tools import environment
from tools.environment import PYTHON, WORK
from tools.shell import ROOT, StepError, run, step

_FOLDER = WORK / "fuzz"
_FLAGS = "-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined"
_FLAGS += " -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"


def _fuzz(target: str, seeds: list[str], seconds: str) -> str:
    corpus = _FOLDER / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        shutil.copy(seed, corpus)
    log = _FOLDER / f"{target}.log"
    options = [f"-max_total_time={seconds}", "-timeout=60", f"-artifact_prefix={_FOLDER}/{target}-"]
    command = [
        "sh",
        "-c",
        'exec "$@" 2>"$0"',
        str(log),
        str(_FOLDER / "build/tests/fuzz/libfuzzer"),
    ]
    try:
        run(*command, *options, corpus, env={"FUZZ_TARGET": target})
    except StepError as error:
        raise StepError(f"the {target} fuzzer found something: see {log}") from error
    return f"{target}: {log.read_text(errors='replace').splitlines()[-1]}"


def main(arguments: list[str]) -> None:
    seconds = arguments[0] if arguments else "600"
    if not seconds.isdigit() or int(seconds) == 0:
        raise StepError(f"{seconds!r} is not a number of seconds")
    environment.set_up(testing=True)
    step("Building the fuzzers and their seeds")
    options = ["-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_BUILD_TYPE=Fuzz"]
    environment.configure_product(_FOLDER / "build", *options, f"-DCMAKE_CXX_FLAGS={_FLAGS}")
    run("cmake", "--build", _FOLDER / "build", "--target", "libfuzzer")
    shutil.rmtree(_FOLDER / "seeds", ignore_errors=True)
    (_FOLDER / "seeds").mkdir()
    seeds = json.loads(
        run(PYTHON, ROOT / "tests/python/samples.py", _FOLDER / "seeds", capture=True)
    )

    targets = arguments[1:] or list(seeds)
    for unknown in set(targets) - set(seeds):
        raise StepError(f"there is no fuzzer {unknown!r}; choose from {', '.join(seeds)}")
    step(f"Fuzzing {', '.join(targets)} for {seconds} s each")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(lambda target: _fuzz(target, seeds[target], seconds), targets):
            print(line, flush=True)
