"""Sets up the machine that `./dev gpu` tests, and builds the product on it.

If the machine has no GPU, the tests' fake driver is used.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tools.environment import WORK
from tools.gpu import kit
from tools.gpu.report import Part
from tools.shell import ROOT, StepError

_AMBIENT = re.compile(r"TORCH_ARCH_GUARD|TORCH_CUDA|CUDAARCHS|CUDA_.*JIT|PYTHONDONT|PYTHONPATH")
_CUDA_DEVICES = ROOT / "tools/gpu/cuda_devices.py"
_TIMEOUT_SECONDS = max(240, 2400 // (os.cpu_count() or 1))  # the timeout of one command
_FAKE_MACHINE = {
    "FAKE_GPUS": "NVIDIA RTX A5000:8.6,NVIDIA B300:10.3,NVIDIA H100 80GB HBM3:9.0",
    "FAKE_DRIVER_VERSION": "580.95.05",
    "FAKE_CUDA_VERSION": "13000",
}
_TORCH = """import json, site, sys, torch
print(json.dumps([sys.version.split()[0], torch.__version__, torch.version.cuda,
                  site.getsitepackages() + [site.getusersitepackages()] * site.ENABLE_USER_SITE]))
"""

Variables = Mapping[str, "str | None"]  # a value of None unsets the variable


class Rig:
    """Rig stores the test machine's GPUs and environment, and runs commands in it."""

    def __init__(self) -> None:
        self.directory = WORK / "gpu"
        self.prefix = self.directory / "prefix"
        self.python = self.directory / "env/bin/python"
        self.sites: list[Path] = []  # the site-packages directories of the machine's Python
        self.gpus: list[dict[str, str]] = []
        self.is_real = True
        self.torch: tuple[int, ...] = ()  # torch's major and minor version
        self._env = {name: value for name, value in os.environ.items() if not _AMBIENT.match(name)}

    def attempt(
        self, *command: str | Path, env: Variables | None = None, cwd: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        argv = [str(argument) for argument in command]
        variables = {**self._env, **(env or {})}
        try:
            return subprocess.run(
                argv,
                env={name: value for name, value in variables.items() if value is not None},
                cwd=cwd or self.directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise StepError(str(error)) from error

    def run(
        self, *command: str | Path, env: Variables | None = None, cwd: Path | None = None
    ) -> str:
        done = self.attempt(*command, env=env, cwd=cwd)
        if done.returncode:
            output = done.stdout + done.stderr
            raise StepError(f"{output}exit code {done.returncode} from {shlex.join(done.args)}")
        return done.stdout

    def python_json(self, code: str, *arguments: str | Path, env: Variables | None = None) -> Any:
        """Runs Python `code`, and returns its last line of output parsed as JSON."""
        return json.loads(self.run(self.python, "-c", code, *arguments, env=env).splitlines()[-1])

    def cli_json(self, *arguments: str | Path, env: Variables | None = None) -> Any:
        """Runs torch-arch-guard with `--json`, and returns the parsed output."""
        done = self.attempt("torch-arch-guard", *arguments, "--json", env=env)
        if done.returncode not in (0, 1):
            raise StepError(done.stderr)
        return json.loads(done.stdout)

    def cuda_devices(self, env: Variables | None = None) -> Any:
        return json.loads(self.run(self.python, _CUDA_DEVICES, env=env))

    def select_gpu(self, gpu: Mapping[str, str]) -> dict[str, str | None]:
        """Returns the CUDA_VISIBLE_DEVICES setting that makes only `gpu` visible.

        A MIG instance can be selected only by the name already in that variable, so that is kept.
        """
        visible = self._env.get("CUDA_VISIBLE_DEVICES", "")
        return {"CUDA_VISIBLE_DEVICES": visible if visible.startswith("MIG-") else gpu["id"]}

    def for_torch(self, site: Path) -> dict[str, str | None]:
        """Returns the environment for a program that uses torch and the packages in `site`."""
        # torch cannot run on the fake driver's GPUs.
        machine = self.select_gpu(self.gpus[0]) if self.is_real else {"FAKE_GPUS": ""}
        return {**machine, "PYTHONPATH": str(site), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def pytest(self, site: Path, *arguments: str | Path) -> tuple[str, str]:
        """Runs pytest. Returns its last line, after any nonzero exit code, and all its output."""
        options = ("-q", "--tb=short", "-p", "no:cacheprovider")
        done = self.attempt(
            self.python, "-m", "pytest", *options, *arguments, env=self.for_torch(site)
        )
        last = done.stdout.strip().rpartition("\n")[2]
        failure = f"exit code {done.returncode}: " if done.returncode else ""
        return failure + last, done.stdout + done.stderr

    def build(self, source: Path, name: str, *options: str, env: Variables | None = None) -> Path:
        directory = self.directory / name
        places = [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DPython_EXECUTABLE={self.python}"]
        self.run("cmake", "-S", source, "-B", directory, "-GNinja", *places, *options, env=env)
        self.run("cmake", "--build", directory, env=env)
        return directory

    def set_up(self, part: Part) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        found = self.attempt(sys.executable, "-c", _TORCH)
        if found.returncode or not shutil.which("nvcc"):
            raise StepError(
                f"{found.stderr}This needs torch in {sys.executable}, and nvcc on PATH.\n"
                "Fix: start it with the Python that has torch, as in: python ./dev gpu"
            )
        python, torch, cuda, sites = json.loads(found.stdout)
        self.torch = tuple(map(int, torch.split(".")[:2]))
        self.sites = [Path(site) for site in sites]
        self._make_environment()
        self.gpus = self.cuda_devices()
        if not self.gpus:
            self._use_fake_driver()
        sources = f"-DTORCH_ARCH_GUARD_LIBRARY_SOURCES={kit.DIRECTORY / 'sources'}"
        built = self.build(ROOT, "product", sources, "-DTORCH_ARCH_GUARD_STATIC=ON")
        self.run("cmake", "--install", built, "--prefix", self.prefix)
        lines = [
            f"Python {python}, torch {torch} for CUDA {cuda}, {os.cpu_count()} cores",
            *re.findall("release.*", self.run("nvcc", "--version")),
            self.run("torch-arch-guard", "--version").strip(),
            self.run("torch-arch-guard", "devices"),
        ]
        title = "The machine" if self.is_real else "A dry run: CUDA lists no GPU, so these are fake"
        part.note(title, "\n".join(lines))

    def _make_environment(self) -> None:
        """Creates a virtual environment that sees the machine's packages but changes none."""
        env = self.python.parents[1]
        self.run(sys.executable, "-m", "venv", "--clear", "--without-pip", env)
        (pip,) = kit.DIRECTORY.glob("wheels/pip-*.whl")
        # Setuptools is left out, because torch pins its version.
        wheels = set(pip.parent.iterdir()) - set(pip.parent.glob("setuptools-*"))
        self.run(self.python, pip / "pip", "install", "--no-index", "--no-deps", *wheels)
        (site,) = env.glob("lib/python3*/site-packages")
        lines = (f"import site; site.addsitedir({str(directory)!r})\n" for directory in self.sites)
        (site / "borrowed.pth").write_text("".join(lines))
        directories = [str(env / "bin"), str(self.prefix / "bin"), self._env["PATH"]]
        self._env.update(PATH=os.pathsep.join(directories), PIP_NO_INDEX="1")
        self._env["PIP_FIND_LINKS"] = pip.parent.as_uri()
        self._env["TORCH_ARCH_GUARD_PROBE_TIMEOUT"] = "120"  # the other parts keep the driver busy
        self._env["PYTHONPYCACHEPREFIX"] = str(self.directory / "bytecode")

    def _use_fake_driver(self) -> None:
        """Builds and selects the fake driver, unless a real GPU is present but not working."""
        hidden = self._env.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        if not hidden and any(Path("/dev").glob("nvidia[0-9]*")):
            output = self.attempt(self.python, _CUDA_DEVICES).stderr
            raise StepError(
                f"There is an NVIDIA GPU, but CUDA lists none: {output}"
                "Fix: see what torch-arch-guard doctor says, or do a dry run with "
                "CUDA_VISIBLE_DEVICES="
            )
        self.is_real = False
        header = next(self.python.parents[1].glob("lib/python3*/site-packages/nvidia/**/nvml.h"))
        directory = self.directory / "fake_driver"
        directory.mkdir(exist_ok=True)
        for source, name in (("cuda", "libcuda.so.1"), ("nvml", "libnvidia-ml.so.1")):
            flags = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", f"-Xlinker=-soname={name}"]
            path = ROOT / f"tests/fake_driver/{source}.cpp"
            self.run("nvcc", *flags, "-I", header.parent, path, "-o", directory / name)
        self._env.pop("CUDA_VISIBLE_DEVICES", None)
        self._env.update(_FAKE_MACHINE, LD_LIBRARY_PATH=str(directory))
        self.gpus = self.cuda_devices()
