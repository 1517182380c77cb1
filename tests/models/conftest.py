import pytest

from promptsearch.models import caller
from tests.support.servers import ScriptedModel


@pytest.fixture
def server(serve, monkeypatch):
    monkeypatch.setattr(caller, "FIRST_BACKOFF", 0.002)
    return serve(ScriptedModel(lambda call: "fine"))
