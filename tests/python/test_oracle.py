"""These tests compare the compatibility rules with ptxas and nvJitLink, for every image and GPU."""

import pytest
from harness import WHEEL_TOOLKIT, cli_json

from tools.gpu.oracle import Oracle

pytestmark = pytest.mark.compiler


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    linker = WHEEL_TOOLKIT / "lib/libnvJitLink.so.13"
    return Oracle(WHEEL_TOOLKIT / "bin/nvcc", linker, tmp_path_factory.mktemp("oracle"))


def assert_same(files, fits, driver):
    gpus = [target for target in files if target.isdigit()]
    options = [word for gpu in gpus for word in ("--gpu", gpu)]
    results = cli_json("check", *files.values(), *options, "--driver", driver)["results"]
    assert len(results) == len(files) * len(gpus) > 250
    target_of = {str(path): target for target, path in files.items()}
    accepted = {
        (target_of[result["path"]], result["gpu"].replace(".", ""))
        for result in results
        if result["status"] in ("native", "jit")
    }
    assert accepted == {(target, gpu) for target in files for gpu in gpus if fits(target, gpu)}


def test_ptx_against_ptxas(oracle):
    assert_same(oracle.ptx, oracle.ptx_fits, "13.2")


def test_sass_against_nvjitlink(oracle):
    assert_same(oracle.sass, oracle.sass_fits, oracle.linker_version())
