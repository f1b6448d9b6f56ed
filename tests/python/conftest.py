import pytest
from samples import make_samples


@pytest.fixture(scope="session")
def seeds(tmp_path_factory):
    return make_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="session")
def samples(seeds):
    """The folder of the files that samples.py makes."""
    return seeds["elf"][0].parent
