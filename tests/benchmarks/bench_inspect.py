"""This benchmark compares `inspect` and `check` with cuobjdump and unzip, on the real libtorch."""

import importlib.metadata
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from environments import MODERN, MODULE, fatbin, library
from harness import CLI, SITE, WHEEL_TOOLKIT, cli_json
from samples import FATBIN_MAGIC

from tools import toolchains

LIBTORCH = SITE / "torch/lib/libtorch_cuda.so"
CUOBJDUMP = WHEEL_TOOLKIT / "bin/cuobjdump"


def measure(*command, rounds=1):
    """Runs the command, and returns its best time in seconds and its peak memory in MB."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    times = []
    for attempt in range(rounds):
        # Memory comes from GNU time, since a child of Python starts with Python's peak.
        wrapper = [] if attempt else ["time", "-f", "%M"]
        start = time.perf_counter()
        done = subprocess.run([*wrapper, *command], check=False, **quiet)
        times.append(time.perf_counter() - start)
        assert done.returncode in (0, 1), done.stderr
        if wrapper:
            memory = int(done.stderr.split()[-1]) / 1000
    return min(times), memory


def show(label, figures, peer_name="", peer=None):
    text = f"{label:34}{figures[0] * 1000:9.1f} ms{figures[1]:6.0f} MB"
    if peer:
        text += (
            f"   {peer_name}: {peer[0]:.1f} s, {peer[1]:.0f} MB, {peer[0] / figures[0]:.2f} times"
        )
    print(text, flush=True)


def repeated_fatbins(path, times):
    """Writes libtorch's own fatbins, `times` over, as one bare file."""
    (file,) = cli_json("inspect", LIBTORCH)["files"]
    size = sum(file["bytes"].values()) + 16 * file["fatbins"]
    sections = subprocess.check_output(["objdump", "-h", "-j", ".nv_fatbin", LIBTORCH], text=True)
    with LIBTORCH.open("rb") as library:
        library.seek(int(sections.split(".nv_fatbin")[1].split()[3], 16))
        section = library.read(size)
    assert section.startswith(FATBIN_MAGIC)
    with path.open("wb") as out:
        for _ in range(times):
            out.write(section)
    return file["fatbins"] * times


def growth():
    """Times `check --json` on a usual site-packages, and with ten times the files or GPUs."""
    with tempfile.TemporaryDirectory() as work:
        sample = library(Path(work, "sample.so"), code=fatbin(MODERN) * 10)
        usual = None
        for files, gpus in ((40, 10), (400, 10), (40, 100), (400, 100)):
            site = Path(work, f"{files}-{gpus}", "site-packages")
            for index in range(files):
                (site / f"package{index % 4}").mkdir(parents=True, exist_ok=True)
                shutil.copy(sample, site / f"package{index % 4}" / f"ops{index}{MODULE}")
            machine = site.with_name("gpus.csv")
            machine.write_text("".join(f"GPU {n}, 8.{n % 2 * 6}, 580.95\n" for n in range(gpus)))
            figures = measure(CLI, "check", site, "--machine", machine, "--json", rounds=5)
            usual = usual or figures
            show(f"check --json, {files} files, {gpus} GPUs", figures)
            times, results = figures[0] / usual[0], files * gpus // 400
            print(f"  {times:.1f} times the first, for {results} times the results")


def main():
    missing = [tool for tool in ("time", "unzip", "objdump") if not shutil.which(tool)]
    if missing:
        raise SystemExit(f"This benchmark needs: {', '.join(missing)}")
    growth()
    inspect = measure(CLI, "inspect", LIBTORCH, rounds=30)
    listing = measure(CUOBJDUMP, "-lelf", "-lptx", LIBTORCH, rounds=2)
    show("inspect libtorch_cuda.so", inspect, "cuobjdump -lelf -lptx", listing)
    kernels = ["--gpu", "6.1", "--kernels"]  # no kernel runs there, so all are listed
    figures = measure(CLI, "check", LIBTORCH, *kernels, rounds=3)
    show("check --kernels", figures, "cuobjdump -symbols", measure(CUOBJDUMP, "-symbols", LIBTORCH))

    wheel = toolchains.wheel("torch==" + importlib.metadata.version("torch").split("+")[0])
    unzip = measure("unzip", "-tq", wheel, rounds=2)
    show("inspect torch's wheel", measure(CLI, "inspect", wheel, rounds=2), "unzip -t", unzip)
    figures = measure(CLI, "check", wheel, "--gpu", "8.6", rounds=2)
    show("check torch's wheel", figures, "unzip -t", unzip)

    with tempfile.TemporaryDirectory() as work:
        for times in (1, 10):
            path = Path(work, "many.fatbin")
            count = repeated_fatbins(path, times)
            show(f"inspect {count} fatbins", measure(CLI, "inspect", path, rounds=10))
            show(f"check --kernels {count} fatbins", measure(CLI, "check", path, *kernels))


if __name__ == "__main__":
    main()
