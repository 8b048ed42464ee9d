import pytest
from lives import customers, policies
from tables import mixed_table

TASKS = {
    "two classes": (lambda half: mixed_table(0, 1600, 2)[half::2], {"target": "y"}),
    "three classes": (lambda half: mixed_table(0, 1600, 3)[half::2], {"target": "y"}),
    "rate": (lambda half: policies(4000, half), {"target": "claims", "exposure": "years"}),
    "time": (lambda half: customers(800, half), {"target": "months", "event": "left"}),
}


@pytest.fixture
def task(request):
    """Rows to train on, and the options for that. As many like them are in new.csv."""
    rows, options = TASKS[request.param]
    rows(1).to_csv("new.csv", index=False)
    return rows(0), options
