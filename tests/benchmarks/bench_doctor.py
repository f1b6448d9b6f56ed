"""Times `doctor` beside `python -m torch.utils.collect_env`, on the Python that runs this.

TORCH_ARCH_GUARD_CLI names the program. The two take turns after one run each to warm the cache,
and each figure is the median of its turns. A missed aim is only reported.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time

TURNS = 5


def seconds(command: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, env=env, input=b"", capture_output=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
    return time.perf_counter() - start


def main() -> None:
    env = dict(os.environ)
    cli = env.get("TORCH_ARCH_GUARD_CLI", "torch-arch-guard")
    commands = {
        "torch-arch-guard doctor": [cli, "doctor", "--python", sys.executable],
        "torch.utils.collect_env": [sys.executable, "-m", "torch.utils.collect_env"],
    }
    turns = [[seconds(one, env) for one in commands.values()] for _ in range(TURNS + 1)][1:]
    ours, theirs = (statistics.median(column) for column in zip(*turns))
    for name, median in zip(commands, (ours, theirs)):
        print(f"{name:26}{median:7.3f} s")
    met = "met" if ours < 1 and theirs >= 10 * ours else "missed"
    print(f"doctor is {theirs / ours:.0f} times faster; the aim, under 1 s and 10 times, is {met}")


if __name__ == "__main__":
    main()
