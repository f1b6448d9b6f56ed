"""These tests check that `check --strict` passes only inputs with native code for every GPU."""

import json
import sys

import pytest
from environments import fatbin, library
from harness import PREFIX, cli, run
from samples import MANIFEST, make_zip

pytestmark = pytest.mark.compiler

WHEEL = "{}-1.0-cp311-cp311-linux_x86_64.whl"


def guarded(path, code=b"", **fields):
    text = json.dumps(json.dumps({**MANIFEST, "name": path.stem, **fields}))
    source = f'__attribute__((used, section(".torch_arch_guard"))) static const char m[] = {text};'
    return library(path, code=code, source=source)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("strict")
    gpu, cpu = library(directory / "gpu.so", code=fatbin("sm_80")), library(directory / "cpu.so")
    fallback = guarded(directory / "fallback.so", sass=[], nvcc=None, cpu_only=True)
    group = {"name": "fast", "sass": ["sm_90"], "ptx": [], "optional": True}
    guarded(directory / "optional.so", fatbin("sm_90"), sass=[], groups=[group])
    (directory / "empty").mkdir()
    for name, members in {
        "gpu": {"ops/a.so": gpu},
        "cpu": {"ops/a.so": cpu},
        "fallback": {"ops/a.so": fallback},
        "both": {"ops/a.so": gpu, "ops/b.so": fallback, "ops/c.so": cpu},
        "bundles": {"ops/a.so": cpu, "ops.libs/libother-1a.so": gpu, "ops/libcublas.so.13": gpu},
        "nvidia_cublas": {"nvidia/lib/libcublas.so.13": gpu},
        "packed": {"ops/a.so": gpu, "ops/more.7z": b"7z\xbc\xaf\x27\x1c" + bytes(99)},
        "mixed": {"ops/a.so": gpu, "ops/mac.dylib": b"\xcf\xfa\xed\xfe" + bytes(99)},
        "mac": {"ops/mac.dylib": b"\xcf\xfa\xed\xfe" + bytes(99)},
    }.items():
        make_zip(directory / WHEEL.format(name), members)
    wheels = {WHEEL.format(name): directory / WHEEL.format(name) for name in ("gpu", "cpu")}
    make_zip(directory / "artifact.zip", wheels)
    pure = make_zip(directory / "pure.zip", {"a.py": b""})
    make_zip(directory / "fine.zip", {"a.so": gpu, "pure-1-py3-none-any.whl": pure})
    make_zip(
        directory / "site.zip", {"site-packages/a/a.so": gpu, "site-packages/b/b.so": fallback}
    )
    return directory


@pytest.mark.parametrize(
    ("inputs", "path", "reason"),
    [
        ("cpu", WHEEL.format("cpu"), "has no GPU code"),
        ("cpu.so", "cpu.so", "has no GPU code"),
        ("fallback", WHEEL.format("fallback"), "has no GPU code"),
        ("empty/", "empty/", "has no GPU code"),
        ("mac", WHEEL.format("mac"), "has no GPU code"),
        ("gpu cpu gpu.so", WHEEL.format("cpu"), "has no GPU code"),
        ("artifact.zip", "artifact.zip/" + WHEEL.format("cpu"), "has no GPU code"),
        (
            "site.zip",
            "site.zip/site-packages/b/b.so",
            "has no GPU code: its manifest says cpu_only",
        ),
        ("bundles", WHEEL.format("bundles"), "has no GPU code outside the libraries"),
        ("optional.so", "optional.so", "has no GPU code for 8.0"),
        ("packed", WHEEL.format("packed") + "/ops/more.7z", "may hold GPU code, but is a 7-Zip"),
    ],
)
def test_failures_name_the_input_the_cause_and_the_fix(files, inputs, path, reason):
    names = [WHEEL.format(one) if one.isalpha() else one for one in inputs.split()]
    command = ("check", *names, "--gpu", "8.0")
    assert cli(*command, cwd=files).returncode == 0
    text, done = (cli(*command, "--strict", *more, cwd=files) for more in ([], ["--json"]))
    (failure,) = json.loads(done.stdout)["strict_failures"]
    assert (text.returncode, done.returncode) == (1, 1)
    assert failure["path"] == path and failure["reason"].startswith(reason)
    assert text.stdout.endswith(f"\n  {path} {failure['reason']}\nFix: {failure['fix']}\n")


def test_what_passes(files):
    wheels = [WHEEL.format(name) for name in ("gpu", "both", "nvidia_cublas", "mixed")]
    command = ("check", *wheels, "fine.zip", "gpu.so", "--archs", "8.0", "--gpu", "8.0,8.6")
    done = cli(*command, "--strict", "--json", cwd=files)
    assert (done.returncode, json.loads(done.stdout)["strict_failures"]) == (0, [])
    assert cli("check", files / "optional.so", "--gpu", "9.0", "--strict").returncode == 0


def test_an_installed_package(env):
    env.torch("sm_80", "13.0").extension("ops")
    done = cli("check", "--package", "ops", "--python", env.python, "--gpu", "8.0", "--strict")
    assert done.returncode == 1 and "\n  ops has no GPU code\nFix: " in done.stdout


def test_the_python_api(files):
    def check(path, gpu):
        code = f"print(check({path!r}, gpus={gpu!r}, strict=True)[0].status)"
        env = {"PYTHONPATH": str(PREFIX / "share/torch-arch-guard/python")}
        script = f"from torch_arch_guard import check\n{code}"
        done = run(sys.executable, "-c", script, env=env, cwd=files)
        return done.stdout + done.stderr

    assert check("gpu.so", "8.0") == "native\n"
    assert "ArchGuardError: cpu.so has no GPU code\nFix: build it again" in check("cpu.so", "8.0")
    assert "ArchGuardError: gpu.so does not run natively on 7.5: no SASS" in check("gpu.so", "7.5")
