import pytest

from tests.support.proposed import Proposed


@pytest.fixture(scope="session")
def _original(tmp_path_factory, _isolated_environment):
    return Proposed.create(tmp_path_factory.mktemp("proposed"))


@pytest.fixture
def proposed(_original, workspace):
    return _original.copy(workspace)
