import os

import pytest


@pytest.fixture(autouse=True)
def isolated():
    assert os.environ.get("TESTBED_ISOLATED") == "1", "run these tests under scripts/testbed/isolated"
