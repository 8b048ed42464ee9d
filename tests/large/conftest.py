import pytest
from on_disk import use_small_sizes


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    use_small_sizes(monkeypatch)
