import pytest
from environments import MODERN, Environment
from samples import make_samples
from users import User


@pytest.fixture(scope="session")
def seeds(tmp_path_factory):
    return make_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="session")
def samples(seeds):
    """The directory of the files that samples.py makes."""
    return seeds["elf"][0].parent


@pytest.fixture
def env(tmp_path):
    """An empty Python environment for the doctor."""
    return Environment(tmp_path / "env")


@pytest.fixture
def healthy(env):
    return env.torch(MODERN, "13.0")


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    return User(tmp_path_factory.mktemp("user") / "env")
