import pytest
from resident import furnish, serving


@pytest.fixture(scope="package")
def running(tmp_path_factory, shared_cache):
    more = "\n[serve]\nrequests_per_minute = 100000\ndrop_in_runs_my_tools = true\n"
    with serving(furnish(tmp_path_factory.mktemp("served"), shared_cache, more)) as served:
        yield served


@pytest.fixture
def served(running):
    """One resident process for every test that leaves its config alone."""
    running.reset()
    return running
