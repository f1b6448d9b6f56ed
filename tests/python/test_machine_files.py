"""These tests cover planning and checking with machine files, which describe other machines."""

import json
import os

import pytest
from cluster_files import node
from environments import fatbin, library
from harness import CLI, CMAKE, Project, cli, cli_json, fake_driver, run, statuses

HEADER = "name, compute_cap, driver_version\n"
ROWS = "Tesla T4, 7.5, 580.95.05\nNVIDIA A100-SXM4-40GB, 8.0, 580.95.05\n"
CSV = HEADER + ROWS
SAVED = {
    "utf-8": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
}


def saved(path, *gpus, **driver):
    path.write_text(cli("devices", "--json", env=fake_driver(*gpus, **driver)).stdout)
    return path


def verdicts(path):
    results = cli_json("check", "--archs", "8.0", "--machine", path)["results"]
    return [(one["gpu"], one["status"], one["driver"]["cuda"]) for one in results]


EXPECTED = [("7.5", "incompatible", "13.0"), ("8.0", "native", "13.0")]


@pytest.mark.parametrize("form", SAVED)
def test_encodings(tmp_path, form):
    path = saved(tmp_path / "node", "A100:8.0", "T4:7.5", driver="580.95.05", cuda="13.0")
    for text in (path.read_text(), CSV, ROWS):
        path.write_bytes(SAVED[form](text))
        assert sorted(verdicts(path)) == EXPECTED
    path.write_bytes(SAVED[form]("7.5;\nSM_86, 9.0+ptx\n"))
    plan = cli_json("flags", "--arch", f"@{path}")
    assert (plan["sass"], plan["ptx"]) == (["sm_75", "sm_86", "sm_90"], ["compute_90"])
    assert statuses("--archs", f"@{path}", "--gpu", "8.0,8.9") == ["incompatible", "native"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CSV.encode("utf-16-le"), "holds NUL bytes"),
        (CSV.encode("utf-16-be"), "holds NUL bytes"),
        (CSV.encode("utf-32"), "holds NUL bytes"),
        (CSV.encode("utf-16")[:-1], "starts with UTF-16's byte-order mark, but is not valid"),
    ],
    ids=["unmarked utf-16", "unmarked utf-16-be", "utf-32", "cut utf-16"],
)
def test_other_encodings_are_not_guessed_at(tmp_path, data, cause):
    path = tmp_path / "node"
    path.write_bytes(data)
    for arguments in (("--archs", "8.0", "--machine", path), ("--archs", f"@{path}")):
        done = cli("check", "--gpu", "8.0", *arguments)
        assert done.returncode == 2
        assert f"{arguments[-2]}: {path} {cause}" in done.stderr
        assert "; save it as UTF-8.\nFix: " in done.stderr


def test_utf_16_that_went_through_a_shell_is_refused():
    text = os.fsdecode(b"\xff\xfe8.6")  # $(cat FILE) drops the NULs
    done = cli("check", "--gpu", "8.0", "--archs", text)
    assert done.returncode == 2
    assert done.stderr.endswith("Fix: name its file after an @, as in --archs @archs.txt.\n")


@pytest.mark.parametrize(
    "text",
    [
        CSV.upper(),
        CSV.replace(", ", ";"),
        CSV.replace(", ", "\t"),
        CSV + CSV,
        "$ nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv\n" + CSV,
        '"Tesla T4";"7,5";"580.95.05"\n;;\n"A100; 40 GB";8;580.95.05',
        "index,driver_version,compute_cap\n0,580.95.05,7.5\n1,580.95.05,8.0\n",
        "Tesla T4, 580.95.05\nNVIDIA A100-SXM4-40GB, 580.95.05\n",
        CSV.replace("7.5", "[N/A]"),
    ],
)
def test_csv_dialects(tmp_path, text):
    (tmp_path / "node.csv").write_text(text)
    assert verdicts(tmp_path / "node.csv") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no GPU"),
        (HEADER, "lists no GPU"),
        ('{"devices": []}', "lists no GPU"),
        ('{"devices": [', "is not a machine file"),
        ('{"gpus": 1}', 'no "devices" list'),
        (CSV + "T4, fast, 580\n", 'line 4: "fast" is not a compute capability'),
        ("T4, 7.5, new\n", 'line 1: "new" is not a driver version'),
        ("NVIDIA-SMI has failed because it couldn't communicate with the driver\n", "line 1"),
    ],
)
def test_bad_files(tmp_path, text, cause):
    (tmp_path / "node").write_text(text)
    done = cli("check", "--archs", "8.0", "--machine", tmp_path / "node")
    assert done.returncode == 2
    assert f"--machine: {tmp_path}/node " in done.stderr
    assert cause in done.stderr
    assert "\nFix: " in done.stderr


@pytest.mark.compiler
def test_each_machine_has_its_own_driver(tmp_path):
    old = saved(tmp_path / "old.json", "A100:8.0", driver="535.54", cuda="12.2")
    new = saved(tmp_path / "new.json", "A100:8.0")
    both = ["--machine", old, "--machine", new]
    results = cli_json("check", library(tmp_path / "a.so", code=fatbin("sm_80")), *both)["results"]
    found = [(one["machine"], one["status"]) for one in results]
    assert found == [(str(old), "incompatible"), (str(new), "native")]
    assert cli_json("advise", *both)["choices"][0]["cuda"].startswith("12.")


@pytest.mark.compiler
def test_a_build_for_a_cluster(tmp_path):
    hopper = saved(tmp_path / "h 100.json", "H100:9.0")
    others = tmp_path / "others.csv"
    others.write_text(CSV)
    plan = cli_json("flags", "--machine", hopper, "--machine", others, env=fake_driver("8.6"))
    assert plan["sass"] == ["sm_75", "sm_80", "sm_90"]

    project = Project("plain", tmp_path / "build", f"-DTORCH_ARCH_GUARD_MACHINES={hopper};{others}")
    assert "archs   7.5 8.0 9.0+PTX" in project.configure(env=fake_driver("8.6")).stdout
    others.write_text("L4, 8.9, 580.95.05\n")
    again = run(CMAKE, "--build", project.directory, "--target", "build.ninja", check=True)
    assert "archs   8.9 9.0+PTX" in again.stdout
    others.write_text("GeForce GT 730, 470.256.02\n")
    refusal = project.refusal()
    assert "cannot build for 3.5" in refusal
    assert "or leave that GPU out of the machine files." in refusal
    others.unlink()
    assert f"TORCH_ARCH_GUARD_MACHINES: {others} cannot be opened" in project.refusal()


@pytest.mark.compiler
@pytest.mark.torch
def test_cmake_and_flags_read_the_environment_as_setup_py_does(tmp_path):
    hopper, turing = saved(tmp_path / "h.json", "H100:9.0"), saved(tmp_path / "t.json", "T4:7.5")
    env = fake_driver("8.6", TORCH_ARCH_GUARD_MACHINES=f"{hopper}{os.pathsep}{turing}")
    assert cli_json("flags", env=env)["sass"] == ["sm_75", "sm_90"]
    assert cli_json("flags", "--machine", hopper, env=env)["sass"] == ["sm_90"]
    torchs = cli_json("flags", env=fake_driver(TORCH_CUDA_ARCH_LIST="torch"))
    assert torchs["flags"] == cli_json("flags", "--arch", "torch")["flags"]

    project = Project("plain", tmp_path / "build")
    assert "archs   7.5 9.0+PTX" in project.configure(env=env).stdout
    assert "TORCH_ARCH_GUARD_MACHINES is no longer in the env" in project.configure().stderr
    offered = f"-DTORCH_ARCH_GUARD_MACHINES={hopper}{os.pathsep}{turing}"
    assert "archs   7.5 9.0+PTX" in project.configure(offered).stdout
    option = f"-DTORCH_ARCH_GUARD_MACHINES={turing}"
    assert "archs   7.5+PTX" in project.configure(option, env=env).stdout


@pytest.mark.parametrize("command", [("check", "--archs", "8.0"), ("advise",)], ids=lambda c: c[0])
def test_an_answer_is_simulated_if_any_machine_is(tmp_path, command):
    real = ("--machine", saved(tmp_path / "real", "A100:8.0"))
    simulated = cli("devices", "--json", env={"TORCH_ARCH_GUARD_GPUS": "8.6"})
    (tmp_path / "pretended").write_text(simulated.stdout)
    assert not cli_json(*command, *real, *real)["simulated"]
    assert cli_json(*command, *real, "--machine", tmp_path / "pretended")["simulated"]


@pytest.mark.parametrize("text", ["7.50", "10.80", "7.5.0", "7-50", "750", "7.50 Ti", "(7, 50)"])
def test_a_number_is_not_taken_for_a_gpus_name(tmp_path, text):
    (tmp_path / "a.json").write_text(json.dumps({"devices": [{"name": text}]}))
    (tmp_path / "a.csv").write_text(f'name\n"{text}"\n')
    for done in (
        cli("check", "--archs", "5.0", "--gpu", text),
        cli("devices", env={"TORCH_ARCH_GUARD_GPUS": text}),
        cli("check", "--archs", "5.0", "--machine", tmp_path / "a.json"),
        cli("check", "--archs", "5.0", "--machine", tmp_path / "a.csv"),
    ):
        assert (done.returncode, done.stdout) == (2, "") and "Fix: " in done.stderr


T4_NODE = json.dumps(node("a", 1, gpu_product="Tesla-T4", filler="x" * 15000))
LARGE_FILES = {
    "numbers": (lambda: "[\n" + "0," * 15_000_000 + "0]", 'no "devices" list'),
    "objects": (lambda: "[" + "{}," * 10_000_000 + "{}]", 'no "devices" list'),
    "devices": (lambda: '{"devices": [' + "{}," * 10_000_000 + "{}]}", "limit of 512 KiB"),
    "keys": (lambda: "{" + '"":0,' * 300_000 + '"":0}', "limit of 512 KiB"),
    "nesting": (lambda: "[\n" + "[" * 2_000_000 + "]" * 2_000_001, "limit of 512 KiB"),
    "cut": (lambda: "[" + (T4_NODE + ",") * 99, "is cut short"),
    "name": (lambda: json.dumps({"devices": [{"name": "x" * 400_000}]}), "limit of 2000 bytes"),
    "prefix": (lambda: "n" * 1_000_000 + ": " + "{}" * 100_000, "longer than the limit"),
    "nodes": (lambda: '{"items": [' + ",".join([T4_NODE] * 2000) + '], "kind": "List"}', ""),
}


@pytest.mark.parametrize("form", LARGE_FILES)
def test_a_large_file_takes_bounded_memory(tmp_path, form):
    make, refusal = LARGE_FILES[form]
    (tmp_path / "a").write_text(make())
    limited = ("sh", "-c", 'ulimit -v 200000 && exec "$@"', "sh", CLI)
    done = run(*limited, "check", "--archs", "7.5", "--machine", tmp_path / "a")
    assert done.returncode == (2 if refusal else 0) and refusal in done.stderr
