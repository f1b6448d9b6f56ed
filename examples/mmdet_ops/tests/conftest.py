"""Defines the fixtures that run a test on the CPU, on the CUDA emulation in shim/, or on a GPU."""

import pytest
import torch

from shim import build
from shim.device import Server, ShimDevice


def pytest_itemcollected(item):
    """Marks each test with its device, so that `pytest -m` can select the tests of one device."""
    chosen = getattr(getattr(item, "callspec", None), "params", {})
    device = chosen.get("device", chosen.get("real_device"))
    if device or "gpu" in item.fixturenames:
        item.add_marker(device or "gpu")


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def shim_objects(tmp_path_factory):
    return build.compile_all(tmp_path_factory.mktemp("shim_objects"))


@pytest.fixture(scope="session")
def shim_server(shim_objects, tmp_path_factory):
    server = Server(build.link(shim_objects, tmp_path_factory.mktemp("shim")))
    yield server
    server.close()


@pytest.fixture
def gpu():
    if not torch.cuda.is_available():
        pytest.skip("torch sees no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "gpu"])
def real_device(request):
    """Gives the CPU or a real GPU, to test the code in csrc/ops that the emulation skips."""
    return request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"


@pytest.fixture(params=["cpu", "shim", "gpu"])
def device(request):
    """Gives the device for a test's tensors: for the CPU code, the emulated kernels or a GPU."""
    if request.param == "shim":
        with ShimDevice(request.getfixturevalue("shim_server")):
            yield "cpu"
    else:
        yield request.getfixturevalue("gpu") if request.param == "gpu" else "cpu"
