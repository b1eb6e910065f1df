import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.browser", "tests.support.fixtures"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data_directory():
    if "BIRDMIML_DATA" not in os.environ:
        pytest.skip("set BIRDMIML_DATA to the directory of real recordings and tables")
    return Path(os.environ["BIRDMIML_DATA"])
