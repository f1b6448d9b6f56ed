"""These tests check that today's product keeps the public behaviour of the last release.

That release is built from git history.
"""

import json
import re
import shutil
import sys

import pytest
from environments import fatbin, library
from harness import CLI, PREFIX, PROJECTS, ROOT, Project, cli, cli_json, fake_driver, run, statuses
from releases import SHARE_A_PROCESS, guarded_module, install

RELEASED = "3fa663c"
# This directory holds files that earlier releases wrote, by commit. tests/matrix/test_releases.py
# also builds modules with those releases.
STORED = ROOT / "tests/python/stored"
COMMANDS = ["", "run", "devices", "flags", "inspect", "check", "doctor", "advise", "pick", "init"]
MACHINES = {
    "mixed": fake_driver("GeForce GT 730:3.5", "A100:8.0", driver="470.82.01", cuda="11.4"),
    "hopper": fake_driver("NVIDIA H100:9.0"),
    "simulated": {"TORCH_ARCH_GUARD_GPUS": "T4, 8.6", "TORCH_ARCH_GUARD_DRIVER": "13.0"},
    "no driver": {"TORCH_ARCH_GUARD_GPUS": "Orin", "LD_LIBRARY_PATH": ""},
}
# These JSON fields hold sentences. The fields must stay, but their text may change.
PROSE = {"message", "reason", "fix", "evidence", "meaning", "hint", "notes", "notices", "error"}


@pytest.fixture(scope="module")
def release():
    return install(RELEASED, True)


@pytest.fixture(scope="module")
def old_cli(release):
    return release / "prefix/bin/torch-arch-guard"


@pytest.fixture(scope="module")
def modules(release, tmp_path_factory):
    """Builds one module with the last release, as `old`, and with today's product, as `new`."""
    directory = tmp_path_factory.mktemp("modules")
    for name, prefix in (("old", release / "prefix"), ("new", PREFIX)):
        group = f'torch_arch_guard_source_archs({name} SOURCES "{PROJECTS}/shapes/hopper.cu" '
        options = "ARCHS 8.0 9.0+PTX MIN_ARCH 8.0 POLICY error"
        source = directory / f"{name}.project"
        project = guarded_module(prefix, source, name, options, group + "ARCHS 9.0a NAME fast)")
        shutil.copy(project.file(name), directory)
    return directory


def lost(old, new, where="", exact=True):
    """Lists what is missing or different in the JSON value `new`, which may add fields to `old`."""
    if type(old) is not type(new):
        return [f"{where}: {old!r} became {new!r}"]
    if isinstance(old, dict):
        return [
            line
            for key, value in old.items()
            for line in lost(value, new.get(key, ...), f"{where}.{key}", key not in PROSE)
        ]
    if isinstance(old, list) and exact and len(old) == len(new):
        return [line for pair in zip(old, new) for line in lost(*pair, f"{where}[]")]
    return [f"{where}: {old!r} became {new!r}"] if exact and old != new else []


def test_the_comparison_notices_losses():
    old = {"a": [{"b": 1, "message": "x"}], "c": None}
    assert lost(old, {"a": [{"b": 1, "message": "y", "more": 2}], "c": None}) == []
    for new in ({"a": old["a"]}, {**old, "a": []}, {**old, "a": [{"b": 2, "message": "x"}]}):
        assert len(lost(old, new)) == 1
    assert lost(old, {**old, "a": [{"b": 1}]}) != []


def assert_same_answer(old_cli, *arguments, exit_codes=None, **options):
    old, new = (run(program, *arguments, "--json", **options) for program in (old_cli, CLI))
    # The released `doctor` exited with 0 if the cause that it found was only a warning.
    expected = 1 if json.loads(old.stdout).get("explained") else old.returncode
    assert (old.returncode, new.returncode) == (exit_codes or (old.returncode, expected)), (
        new.stderr
    )
    assert lost(json.loads(old.stdout), json.loads(new.stdout)) == []


@pytest.mark.compiler
def test_an_old_module_is_read_whole(modules, old_cli):
    own = Project(modules, modules).evaluate("old", "m.__arch_manifest__")
    (read,) = cli_json("inspect", modules / "old.so")["files"]
    assert (read["manifest"], read["manifest_problems"]) == (own, [])
    assert_same_answer(old_cli, "inspect", modules / "old.so", modules / "new.so")


@pytest.mark.compiler
@pytest.mark.parametrize("machine", MACHINES)
def test_a_new_module_says_what_an_old_one_says(modules, machine):
    env = {**MACHINES[machine], "TORCH_ARCH_GUARD": "warn"}
    ask = "[m.__arch_manifest__, m.__arch_report__(), m.runs_on_device(0), m.group_runs('fast', 0)]"
    old, new = (Project(modules, modules).evaluate(name, ask, env) for name in ("old", "new"))
    old[0]["name"] = old[1]["name"] = "new"
    assert lost(old, new) == []


@pytest.mark.compiler
@pytest.mark.parametrize("names", [("old", "new"), ("new", "old")])
def test_old_and_new_modules_share_a_process(modules, names):
    command = (sys.executable, "-c", SHARE_A_PROCESS, *names)
    done = run(*command, env=fake_driver("8.6"), cwd=modules, check=True)
    assert done.stdout.splitlines() == [f"{name} sm_80 sm_90 ok" for name in names]
    refused = run(*command, env=fake_driver("7.5"), cwd=modules).stderr
    assert f"ImportError: {names[0]} has no GPU code" in refused


@pytest.mark.compiler
@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])  # PowerShell's > writes UTF-16.
def test_old_machine_files_are_read_whole(old_cli, modules, tmp_path, machine, encoding):
    text = run(old_cli, "devices", "--json", env=MACHINES[machine], check=True).stdout
    saved, file = json.loads(text), tmp_path / "node.json"
    file.write_text(text, encoding)
    results = cli_json("check", "--archs", "8.0", "--machine", file)["results"]
    assert [(one["gpu"], one["name"] or "", one["driver"]) for one in results] == [
        (device["capability"], device["name"], saved["driver"]) for device in saved["devices"]
    ]
    for command in (("check", modules / "old.so"), ("flags",)):
        assert_same_answer(old_cli, *command, "--machine", file)


@pytest.mark.compiler
@pytest.mark.parametrize("commit", ["89c6311"])
def test_what_earlier_releases_stored_is_read_whole(tmp_path, commit):
    files = sorted((STORED / commit).glob("machine-*.json"))
    assert len(files) == len(MACHINES)
    for file in files:
        saved = json.loads(file.read_text())
        results = cli_json("check", "--archs", "8.0", "--machine", file)["results"]
        assert [(one["gpu"], one["name"] or "", one["driver"]) for one in results] == [
            (device["capability"], device["name"], saved["driver"]) for device in saved["devices"]
        ]

    text = (STORED / commit / "manifest.json").read_text().strip()
    source = f'__attribute__((used, section(".torch_arch_guard"))) char m[] = {json.dumps(text)};'
    code = fatbin("sm_80 sm_90 compute_90", "13.2") + fatbin("sm_90a", "13.2")
    module = library(tmp_path / "old.so", code=code, source=source)
    (read,) = cli_json("inspect", module)["files"]
    assert (read["manifest"], read["manifest_problems"]) == (json.loads(text), [])
    assert statuses(module, "--gpu", "7.5,8.6,12.0") == ["incompatible", "native", "jit"]


def test_the_breaks_since_the_release_change_only_the_exit_code(old_cli, samples, healthy):
    """CHANGELOG.md gives the upgrade step for each."""
    env, python = healthy.variables(), ("--python", healthy.python)
    for arguments in (
        ("check", samples / "empty.o", "--gpu", "8.0", "--strict"),
        ("doctor", *python, "--error", "fatal error: THC/THC.h: No such file or directory"),
    ):
        assert_same_answer(old_cli, *arguments, env=env, exit_codes=(0, 1))
    assert_same_answer(old_cli, "check", samples / "empty.o", "--gpu", "8.0", env=env)
    assert_same_answer(old_cli, "doctor", *python, "--error", "KeyError: 1", env=env)


@pytest.mark.parametrize("machine", MACHINES)
def test_json_fields_and_exit_codes(old_cli, modules, samples, healthy, machine):
    healthy.extension("stale", code=fatbin("sm_75"))
    env, python = healthy.variables(MACHINES[machine]), ("--python", healthy.python)
    files = [samples / name for name in ("mixed.so", "lying.so", "ops.whl", "relocatable.o")]
    for arguments in (
        ("devices",),
        ("inspect", *files, samples / "absent.so"),
        ("check", *files, "--kernels"),
        ("check", "--package", "stale", *python, "--strict"),
        ("check", "--archs", "8.0+PTX", "--gpu", "GT 730", "--driver", "470"),
        ("check", samples / "mixed.so", "--kernel", "wgmma"),
        ("doctor", *python, "--error", "CUDA error: no kernel image is available"),
        ("pick", *python, "stale", modules / "old.so"),
        ("flags", "--arch", "8.0 9.0a", "--nvcc", shutil.which("nvcc")),
        ("flags", "--arch", "typo"),
    ):
        assert_same_answer(old_cli, *arguments, env=env)


def fields(value, where=""):
    if isinstance(value, list):
        return {where}.union(*(fields(item, where) for item in value))
    members = value.items() if isinstance(value, dict) else ()
    return {where}.union(*(fields(member, f"{where}.{key}") for key, member in members))


@pytest.mark.compiler
@pytest.mark.parametrize(
    "arguments", [("advise", "--gpu", "6.1"), ("advise", "--gpu", "3.0"), ("init", "ops")]
)
def test_answers_that_follow_the_tables_keep_their_fields(old_cli, tmp_path_factory, arguments):
    old, new = (
        fields(json.loads(run(one, *arguments, "--json", cwd=tmp_path_factory.mktemp("a")).stdout))
        for one in (old_cli, CLI)
    )
    assert len(old) > 2 and old <= new


@pytest.mark.compiler
@pytest.mark.parametrize("command", COMMANDS)
def test_flags(old_cli, command):
    old, new = (
        set(re.findall(r"--[a-z][a-z-]*", done.stdout.partition("Examples:")[0]))
        for done in (run(old_cli, *command.split(), "--help"), cli(*command.split(), "--help"))
    )
    assert len(old) > 1 and old <= new


_DESCRIBE_API = """
import importlib, inspect, json
api = {}
for module in ("torch_arch_guard", "torch_arch_guard.jit", "torch_arch_guard.setuptools"):
    module = importlib.import_module(module)
    for name in set(module.__all__) & set(vars(module)):
        value = getattr(module, name)
        plain = isinstance(value, type) and issubclass(value, Exception)
        given = [] if plain else inspect.signature(value).parameters.values()
        api[f"{module.__name__}.{name}"] = {
            one.name: [one.kind.name, repr(one.default), one.kind < one.VAR_POSITIONAL and place]
            for place, one in enumerate(given)
        }
print(json.dumps(api))
"""


@pytest.mark.torch
@pytest.mark.compiler
def test_the_python_api(release):
    def describe(prefix):
        env = {"PYTHONPATH": str(prefix / "share/torch-arch-guard/python")}
        return json.loads(run(sys.executable, "-c", _DESCRIBE_API, env=env, check=True).stdout)

    old = describe(release / "prefix")
    assert len(old) > 15 and lost(old, describe(PREFIX)) == []


@pytest.mark.compiler
def test_installed_paths(release):
    patterns = ("include/**/*.hpp", "bin/*", "lib/cmake/*/TorchArchGuardConfig*.cmake")
    old = [path for pattern in patterns for path in (release / "prefix").glob(pattern)]
    missing = [path for path in old if not (PREFIX / path.relative_to(release / "prefix")).exists()]
    assert len(old) > 5 and missing == []


@pytest.mark.compiler
def test_the_cpp_api(release, tmp_path):
    """Every declaration of the released header must agree with today's."""
    header = (release / "source/src/include/torch_arch_guard/check_device.hpp").read_text()
    functions = re.findall(r"(?m)^TORCH_ARCH_GUARD_LOCAL (.*) (\w+)(\(.*\));", header)
    lines = ["#include <torch_arch_guard/torch_arch_guard.hpp>"]
    lines += [
        f"{kind} (*{name}){given} = torch_arch_guard::{name};" for kind, name, given in functions
    ]
    lines.append('const std::runtime_error& error = torch_arch_guard::ArchError("");')
    run(
        "g++",
        "-fsyntax-only",
        f"-I{PREFIX}/include",
        "-xc++",
        "-",
        input="\n".join(lines),
        check=True,
    )
    assert len(functions) == 4


@pytest.mark.torch
@pytest.mark.compiler
@pytest.mark.parametrize("name", ["shapes", "torch_ops", "torch_extension"])
def test_released_cmake_projects_get_the_same_flags(release, tmp_path, name):
    def arch_flags(prefix, directory):
        project = Project(release / "source/tests/projects" / name, tmp_path / directory)
        options = (f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        project.configure(*options, env=fake_driver("8.6"))
        pattern = r"-gencode\S+|-DTORCH_ARCH_GUARD_HAS\S+|-DPyInit\S+"
        return {
            re.search(r" -o (\S+)", entry["command"])[1]: set(re.findall(pattern, entry["command"]))
            for entry in json.loads((project.directory / "compile_commands.json").read_text())
            if entry["file"].endswith(".cu")
        }

    old = arch_flags(release / "prefix", "old")
    assert any(old.values()) and arch_flags(PREFIX, "new") == old


@pytest.mark.compiler
def test_documented_variables_and_finding_ids_are_still_documented(release):
    """Other tests cover their behaviour, but a removal would delete those tests as well."""

    def names(root):
        manual = "".join(path.read_text() for path in root.glob("docs/*.md"))
        findings = manual.partition("## Findings")[2].partition("\n##")[0]
        ids = re.findall(r"`([a-z-]+)`", " ".join(re.findall(r"(?m)^\|[^|]*", findings)))
        return {*re.findall(r"TORCH_ARCH_GUARD\w*|TorchArchGuard::\w+", manual), *ids}

    old = names(release / "source")
    assert len(old) > 45 and old <= names(ROOT)
