from contextlib import ExitStack

import pytest
from model_servers import Scripted
from model_yard import configured


@pytest.fixture
def scripted():
    """Starts scripted model servers, and stops them after the test."""
    servers = []

    def start(*replies, **more):
        servers.append(Scripted(*replies, **more))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def assisted():
    """Opens assistants on the yard, and closes them after the test."""
    with ExitStack() as stack:

        def start(**sections):
            assistant, ran = configured(**sections)
            return stack.enter_context(assistant), ran

        yield start
