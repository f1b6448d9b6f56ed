"""Compares the product's GPU detection with libcuda, torch and nvidia-smi, and checks `doctor`."""

from __future__ import annotations

import shutil
import statistics
import time
from typing import Any

from tools.gpu.report import Part
from tools.gpu.rig import Rig
from tools.shell import ROOT

_MODULE = "import json, os, sys, time; sys.path.insert(0, 'plain')\n"
_IMPORTED = _MODULE + "import plain; print(json.dumps(plain.__arch_report__()['machine']))"
_TORCH = """import json, torch
gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
print(json.dumps([[gpu.name, f"{gpu.major}.{gpu.minor}"] for gpu in gpus]))
"""
_FORKED = (
    _MODULE
    + """import plain
from tools.gpu.cuda_devices import devices
if os.fork() == 0:
    print(json.dumps([list(devices()), plain.launch() if sys.argv[1] == "True" else 0]), flush=True)
    os._exit(0)
os.wait()
"""
)
_TIMED = (
    _MODULE
    + """start = time.perf_counter()
import plain
print((time.perf_counter() - start) * 1000)
"""
)
_RUNS = 7


def _facts(devices: Any, *names: str) -> list[list[str]]:
    return [[device[name] for name in names] for device in devices]


def _compare_with_others(part: Part, rig: Rig) -> None:
    found = rig.cli_json("devices")["devices"]
    described = _facts(found, "name", "capability")
    part.same("`devices` agrees with libcuda", described, _facts(rig.gpus, "name", "capability"))
    if not rig.is_real:
        part.not_run("the comparisons with torch and nvidia-smi")
        return
    part.same("`devices` agrees with torch", described, rig.python_json(_TORCH))
    if not shutil.which("nvidia-smi"):
        part.not_run("the comparison with nvidia-smi", "it is not installed")
        return
    whole = rig.cli_json("devices", env={"CUDA_VISIBLE_DEVICES": None})
    rows = [[*row, whole["driver"]["version"]] for row in _facts(whole["devices"], "name", "id")]
    listed = rig.run("nvidia-smi", "--query-gpu=name,uuid,driver_version", "--format=csv,noheader")
    expected = [line.split(", ") for line in listed.splitlines()]
    part.same("`devices` agrees with nvidia-smi", sorted(rows), sorted(expected))


def _compare_visibility(part: Part, rig: Rig) -> None:
    """Checks that an import sees the same devices as CUDA for many CUDA_VISIBLE_DEVICES values.

    The import does not initialise CUDA, so it has its own implementation of CUDA's rules.
    """
    uuid, last = rig.gpus[0]["id"], len(rig.gpus) - 1
    forms = [
        None,
        "",
        "0",
        "-1",
        "99",
        "0,-1",
        "0,99",
        "junk",
        "0,junk",
        "junk,0",
        uuid,
        "GPU-none",
    ]
    forms += [f"{last},0"] * (last > 0)
    rare = ["0,0", "0,", ",0", " 0", "+0", "00", "0a", uuid[:10], uuid.upper(), f"{uuid},0"]
    if not rig.is_real:
        part.not_run(f"CUDA_VISIBLE_DEVICES as {rare}", "the fake driver does not model them")
    for form in forms + rare * rig.is_real:
        env = {"CUDA_VISIBLE_DEVICES": form, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
        found = rig.python_json(_IMPORTED, env={**env, "TORCH_ARCH_GUARD": "warn"})["devices"]
        claim = f"an import sees CUDA's devices under CUDA_VISIBLE_DEVICES={form!r}"
        expected = rig.cuda_devices(env)
        part.same(claim, _facts(found, "capability", "id"), _facts(expected, "capability", "id"))


def check_probe(part: Part, rig: Rig) -> None:
    _compare_with_others(part, rig)
    rig.build(ROOT / "tests/projects/plain", "plain")
    _compare_visibility(part, rig)
    forked = rig.python_json(_FORKED, str(rig.is_real), env={"PYTHONPATH": str(ROOT)})
    part.same("a child forked after an import can use CUDA", forked, [rig.gpus, 0])
    if not rig.is_real:
        part.not_run("a launch in that child")


def time_probe(part: Part, rig: Rig) -> None:
    def command_ms() -> float:
        start = time.perf_counter()
        rig.cli_json("devices")
        return (time.perf_counter() - start) * 1000

    times = {
        "import, guard off": lambda: rig.python_json(_TIMED, env={"TORCH_ARCH_GUARD": "off"}),
        "import, guard on": lambda: rig.python_json(_TIMED),
        "devices": command_ms,
    }
    turns = [[measure() for measure in times.values()] for _ in range(_RUNS)]
    rows = (
        f"{name:20}{statistics.median(all_ms):9.1f} ms, at most {max(all_ms):.1f}"
        for name, all_ms in zip(times, zip(*turns))
    )
    part.note(f"The median of {_RUNS} fresh processes", "\n".join(rows))


def check_doctor(part: Part, rig: Rig) -> None:
    # torch cannot run on the fake driver.
    env = {} if rig.is_real else {"FAKE_GPUS": ""}
    findings = rig.cli_json("doctor", "--python", rig.python, "--run", env=env)["findings"]
    output = "\n".join(f"{one['severity']} {one['id']}: {one['message']}" for one in findings)
    part.note("`doctor --run`", output)
    if not rig.is_real:
        part.not_run("its ops on a GPU")
    trials = [one for one in findings if one["id"] == "smoke-test"]
    ran = [one["severity"] == "ok" and ("cuda" in one["message"]) == rig.is_real for one in trials]
    part.check("its ops run", ran and all(ran))
    # Findings about extensions are ignored, because other packages on this machine may be broken.
    errors = [one["id"] for one in findings if one["severity"] == "error"]
    found = [name for name in errors if not name.startswith("extension-")]
    part.check("it finds no fault with the driver, torch or nvcc", not found, " ".join(found))
