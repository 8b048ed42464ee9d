import pytest
from loading import LOADERS


@pytest.fixture(params=["no server", "postgresql"])
def loaders(request):
    """A star marks portable SQL. Those of PostgreSQL are apart, so that the rest run where it is absent."""
    needs_server = request.param == "postgresql"
    socket = request.getfixturevalue("postgresql") if needs_server else None
    return socket, [loader for loader in LOADERS if ("postgresql" in loader) == needs_server]
