import pytest

from tests.policies.tiny import write_encoders


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    return write_encoders(tmp_path_factory.mktemp("encoders"))
