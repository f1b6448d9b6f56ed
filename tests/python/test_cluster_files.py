"""These tests cover machine files that combine the output of several nodes and tools.

No GPU and no driver may be dropped without a message.
"""

import json
import os
import random
import subprocess

import pytest
from cluster_files import devices_json, interleaved, kubectl, listing, node, prefixed, table
from harness import CLI, cli, cli_json, run

HEADER = "name, compute_cap, driver_version\n"
K80, T4 = "Tesla K80, 3.7, 470.82.01\n", "Tesla T4, 7.5, 535.104.05\n"
BOTH = [("3.7", "470.82.01"), ("7.5", "535.104.05")]
TABLES = table("470.82.01", "11.4", "Tesla K80"), table("535.104.05", "12.2", "Tesla T4")
JSONS = devices_json("470.82.01", ("K80", None)), devices_json("535.104.05", ("T4", "7.5"))
DASHES = "-" * 15 + "\n"


def check(tmp_path, text, *more):
    (tmp_path / "nodes").write_text(text)
    return cli("check", "--archs", "3.7 7.5 8.0", "--machine", tmp_path / "nodes", *more)


def gpus_and_drivers(tmp_path, text):
    done = check(tmp_path, text, "--json")
    assert done.stderr == ""
    results = json.loads(done.stdout)["results"]
    return sorted({(one["gpu"], (one["driver"] or {}).get("version")) for one in results})


def by_nodes(first, second, *texts):
    return interleaved(prefixed(first, texts[0]), prefixed(second, texts[1]))


FORMS = {
    "a row above the header": K80 + HEADER + T4,
    "a name above the header": "Tesla K80, [N/A], 470.82.01\n" + HEADER + T4,
    "sorted": "".join(sorted([K80, HEADER, T4, HEADER])),
    "sorted, with other columns": "470.82.01, K80\n535.104.05, T4\ndriver_version, name\n",
    "joined, with marks": f"\ufeff{HEADER}{K80}\ufeff{HEADER}{T4}",
    "tail's headings": f"==> a <==\n{K80}\n==> b <==\n{T4}",
    "host names": f"gpu-01\n{HEADER}{K80}gpu-02\n{HEADER}{T4}",
    "pdsh": by_nodes("gpu01: ", "gpu02: ", HEADER + K80, HEADER + T4),
    "clush -b": f"{DASHES}gpu[01-04] (4)\n{DASHES}{K80}{DASHES}gpu05\n{DASHES}{T4}",
    "a host named as a GPU": f"{DASHES}p100\n{DASHES}{K80}{DASHES}m10\n{DASHES}{T4}",
    "chatter": f"srun: job 7 queued\n{K80}{T4}Connection to a closed.\n",
    "srun -l": by_nodes(" 9: ", "10: ", K80, T4),
    "mpirun": by_nodes("[1,0]<stdout>:", "[1,1]<stdout>:", K80, T4),
    "tables": "me@a:~$ nvidia-smi\n" + TABLES[0] + "me@b:~$ nvidia-smi\n" + TABLES[1] + "me@b:~$",
    "tables by pdsh": by_nodes("a.example: ", "b.example: ", *TABLES),
    "sorted tables by pdsh": "".join(sorted(by_nodes("a: ", "b: ", *TABLES).splitlines(True))),
    "JSON": JSONS[0].strip() + JSONS[1],
    "JSON by srun": by_nodes("0: ", "1: ", *JSONS),
    "a JSON array": f"[{JSONS[0]}, {JSONS[1]}]",
    "JSON and a table": JSONS[0] + TABLES[1],
    "kubectl": kubectl(
        node("control-plane"),
        node(
            "a",
            4,
            gpu_product="Tesla-K80-SHARED",
            cuda_driver_major="470",
            cuda_driver_minor="82",
            cuda_driver_rev="01",
        ),
        node(
            "b",
            1,
            gpu_product="Unheard-Of",
            gpu_compute_major="7",
            gpu_compute_minor="5",
            **{"cuda_driver-version_full": "535.104.05"},
        ),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_two_nodes(tmp_path, form):
    assert gpus_and_drivers(tmp_path, FORMS[form]) == BOTH


def test_shuffled_rows_lose_nothing(tmp_path):
    lines = [HEADER, HEADER, K80, T4, T4, "# rack 2\n", "\n"]
    shuffler = random.Random(15)
    for _ in range(25):
        shuffler.shuffle(lines)
        assert gpus_and_drivers(tmp_path, "".join(lines)) == BOTH, lines


def test_a_list_with_mig_instances(tmp_path):
    assert gpus_and_drivers(tmp_path, listing("NVIDIA A100-SXM4-40GB", "Tesla T4")) == [
        ("7.5", None),
        ("8.0", None),
    ]


@pytest.mark.parametrize(
    ("name", "capability"),
    [
        ("NVIDIA A100-SXM...", "8.0"),
        ("NVIDIA A100-PCI...", "8.0"),
        ("Tesla V100-SXM2...", "7.0"),
        ("GeForce GTX 108...", "6.1"),
        ("GeForce RTX 208...", "7.5"),
        ("NVIDIA RTX 6000 Ada Gene...", "8.9"),
        ("NVIDIA RTX PRO 6000 Blac...", "12.0"),
        ("NVIDIA GeForce RTX 4070 ...", "8.9"),
        ("NVIDIA GeForce ...", None),
        ("NVIDIA RTX 6000...", None),
        ("NVIDIA A10...", None),
    ],
)
def test_names_that_the_table_cuts_short(tmp_path, name, capability):
    text = table("580.95.05", "13.0", name, mode="WDDM")
    if capability:
        assert gpus_and_drivers(tmp_path, text) == [(capability, "580.95.05")]
    else:
        assert f'line 6: nvidia-smi cut the name "{name}" too short' in check(tmp_path, text).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("NVIDIA X9000, [N/A], 470.82.01\n" + HEADER + T4, 'line 1: "NVIDIA X9000" is not'),
        ("a: " + T4 + "pdsh@login: b: ssh exited with exit code 255\n", "line 2 says"),
        ("a: NVIDIA-SMI has failed because\nb: " + HEADER + "b: " + T4, "line 1 says"),
        (listing("T4") + "Unable to determine the device handle for GPU 1\n", "line 2 says"),
        ("".join(sorted("".join(TABLES).splitlines(True))), "which GPU has which driver"),
        (table("535.104.05", "12.2"), "line 3: the table names a driver, but no GPU"),
        ("b: Connection closed by b\na: " + HEADER + "a: " + T4, "line 1 says"),
        ("clush: b: command timeout\na: " + HEADER + "a: " + T4, "line 1 says"),
        ("Driver Version: 470.82.01\n" + listing("T4"), "line 1"),
        ("    Product Name  : Tesla K80\n" + TABLES[1], "line 1"),
        ("name, compute_cap\nT4, 7.5, 418.67\n", "is not in the driver's column"),
        ('"n1: driver_version"," name"\n"n1: 470.82.01"," T4"\n', "not in the driver's column"),
        (TABLES[1] + table("535.104.05", "12.2"), "names a driver, but no GPU"),
        (TABLES[1].replace("Off  |", "WDDM* |") + TABLES[1], "line 6"),
        (K80.strip() + T4, "line 1"),
        (K80.strip() + HEADER + T4, "line 1"),
        (kubectl(node("a", 1, gpu_product="Tesla-T4"), node("b", 8)), 'node "b" has GPUs, but'),
        ('{"devices": ["K80", {"capability": "8.0"}]}', "device 0 is not an object"),
        ("".join(f"T4, 7.5, 535.{n}\n" for n in range(1001)), "limit of 1000 pairs"),
        ("T4\n" * 200001, "limit of 200000 lines"),
        (" " * (33 << 20), "limit of 32 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_is_refused(tmp_path, text, cause):
    done = check(tmp_path, text)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(("name", "code"), [("X9000", 2), ("", 0)])
def test_a_device_that_cannot_be_identified_is_named(tmp_path, name, code):
    done = check(tmp_path, devices_json("535.54", (name, None), ("A100", "8.0")))
    assert (done.returncode, "runs on A100" in done.stdout) == (code, True)
    assert name in done.stderr
    assert "is left out" in done.stderr
    plan = cli_json("flags", "--machine", tmp_path / "nodes")
    assert any("is left out" in notice for notice in plan["notices"])


def test_a_pci_id_distinguishes_fermi_from_kepler(tmp_path):
    for device_id, capability in (("0F02", "2.1"), ("1287", "3.5"), ("0FC9", "3.0")):
        text = f"name, pci.device_id\nGeForce GT 730, 0x{device_id}10DE\n"
        assert gpus_and_drivers(tmp_path, text) == [(capability, None)]
        line = f"01:00.0 VGA [0300]: NVIDIA GK [GeForce GT 730] [10de:{device_id.lower()}] (rev a1)"
        results = cli_json("check", "--archs", "3.5", "--gpu", line)["results"]
        assert [one["gpu"] for one in results] == [capability]


@pytest.mark.parametrize("source", ["-", "/dev/stdin", '<(sleep 2.5; cat "$1")'])
def test_pipes(tmp_path, source):
    (tmp_path / "nodes").write_text(K80 + T4)
    script = f'cat "$1" | "$0" check --archs 7.5 --json --machine {source}'
    done = run("bash", "-c", script, CLI, tmp_path / "nodes")
    assert [one["gpu"] for one in json.loads(done.stdout)["results"]] == ["3.7", "7.5"]


def test_run_hands_a_pipe_to_every_build():
    script = '"$0" run --machine <(echo "$1") -- sh -c \'"$0" flags && "$0" flags\' "$0"'
    done = run(
        "bash", "-c", script, CLI, "L4, 8.9, 580.95.05", stdin=subprocess.DEVNULL, check=True
    )
    assert done.stdout.count("code=sm_89") == 2


def test_a_pipe_without_a_writer_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (
        "is a pipe that nothing writes to" in cli("advise", "--machine", tmp_path / "pipe").stderr
    )
