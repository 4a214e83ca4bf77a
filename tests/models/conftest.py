import pytest
from model_servers import Scripted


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
