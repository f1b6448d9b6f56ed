"""This benchmark times `import torch, torchvision` with and without `run`.

The fake driver shows an RTX 5090, so torchvision's kernels are really judged. The two take turns
after one run each to warm the caches, and the figure is the median of the turns' ratios.
"""

import statistics
import sys
import time

from harness import CLI, fake_driver, run

TURNS = 15
PLAIN = (sys.executable, "-c", "import torch, torchvision")


def seconds(*command):
    start = time.perf_counter()
    run(*command, env=fake_driver("12.0"), check=True)
    return time.perf_counter() - start


def main():
    turns = [(seconds(*PLAIN), seconds(CLI, "run", "--", *PLAIN)) for _ in range(TURNS + 1)][1:]
    for name, column in zip(("plain", "under run"), zip(*turns)):
        print(f"{name:10}{statistics.median(column):7.3f} s, at best {min(column):.3f} s")
    ratio = statistics.median(under_run / plain for plain, under_run in turns)
    outcome = "met" if ratio <= 1.05 else "missed"
    print(f"run takes {ratio:.3f} times as long; the aim, 1.05, is {outcome}")


if __name__ == "__main__":
    main()
