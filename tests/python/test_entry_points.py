"""These tests cover the import hook under the newest Pythons, and in a process without Python."""

import shutil
import sys

import pytest
from harness import Project, fake_driver, run

from tools import toolchains

pytestmark = pytest.mark.compiler

PYTHONS = {"python-3.15": "python=3.15.*=*_cp315", "python-3.14t": "python=3.14.*=*_cp314t"}


def built(directory, python=sys.executable):
    project = Project("entry_points", directory, python=python)
    project.configure()
    project.build()
    return project


def test_a_library_that_is_free_of_python_stays_so(tmp_path):
    project = built(tmp_path)
    assert run(tmp_path / "without_python", project.file("ops")).stdout == "loaded\n"
    assert project.import_("ops", fake_driver("6.1"))[0] == "error"


@pytest.mark.network
@pytest.mark.parametrize("name", PYTHONS)
def test_new_pythons(name, tmp_path):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba, which fetches this Python, is not installed")
    project = built(tmp_path, toolchains.conda(name, PYTHONS[name]) / "bin/python")
    for module in ("ops", "slots"):
        assert project.import_(module, fake_driver("6.1"))[0] == "error"
        facts = "[m.__arch_manifest__['sass'], __import__('sys')._is_gil_enabled()]"
        found = project.evaluate(module, facts, fake_driver("8.6"))
        assert found == [["sm_86"], not name.endswith("t")]
    assert project.evaluate("slots", "m.answer", fake_driver("8.6")) == 42
    symbols = run("nm", "-D", "--defined-only", project.file("slots"), check=True).stdout
    assert "unguarded" not in symbols
