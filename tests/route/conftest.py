"""Real routers, built once: a router keeps no conversation, so tests can share it."""

import pytest

from deixis.assembly import build_router

pytest.register_assert_rewrite("route.kit")

from route import tables  # noqa: E402


@pytest.fixture(scope="session")
def demo():
    return build_router(tables.demo_table())


@pytest.fixture(scope="session")
def house():
    return build_router(tables.HOUSE)


@pytest.fixture(scope="session")
def rack():
    return build_router(tables.RACK)


@pytest.fixture(scope="session")
def office():
    return build_router(tables.OFFICE)


@pytest.fixture
def router(request):
    """The router that a case names."""
    return request.getfixturevalue(request.param)
