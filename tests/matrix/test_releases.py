"""This file tests modules from earlier releases in one process with today's.

tests/python/test_compatibility.py covers the last release.
"""

import shutil
import sys

from harness import PREFIX, cli_json, fake_driver, run
from releases import SHARE_A_PROCESS, guarded_module, install

COMMITS = {
    "first": "c5c685c",  # the first to write a manifest
    "released": "f7fdd7c",
    "later": "89c6311",
}


def test_they_share_a_process_and_their_manifests_are_read(tmp_path):
    prefixes = {name: install(commit, False) / "prefix" for name, commit in COMMITS.items()}
    archs = {"first": "8.0", "released": "8.6", "later": "8.6", "today": "8.9"}
    for name, prefix in {**prefixes, "today": PREFIX}.items():
        project = guarded_module(prefix, tmp_path / f"{name}.project", name, f"ARCHS {archs[name]}")
        (read,) = cli_json("inspect", shutil.copy(project.file(name), tmp_path))["files"]
        assert read["manifest"] == project.evaluate(name, "m.__arch_manifest__")
        assert read["manifest_problems"] == []

    expected = ["first sm_80 ok", "released sm_86 ok", "later sm_86 ok", "today sm_89 ok"]
    for step in (1, -1):
        command = (sys.executable, "-c", SHARE_A_PROCESS, *list(archs)[::step])
        done = run(*command, env=fake_driver("8.9"), cwd=tmp_path, check=True)
        assert done.stdout.splitlines() == expected[::step]
    done = run(sys.executable, "-c", SHARE_A_PROCESS, *archs, env=fake_driver("8.6"), cwd=tmp_path)
    assert done.stdout.splitlines() == expected[:3]
    assert "ImportError: today has no GPU code" in done.stderr
