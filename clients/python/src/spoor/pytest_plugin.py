"""The spoor_lab fixture. pytest finds it once the package is installed."""

from collections.abc import Iterator

import pytest

from .lab import Lab


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "spoor(root, model=None, binary=None, env=None): the arguments of spoor_lab")


@pytest.fixture
def spoor_lab(request: pytest.FixtureRequest) -> Iterator[Lab]:
    """A spoor.Lab for one test. The spoor mark gives its arguments, with root starting from pytest's root folder."""
    mark = request.node.get_closest_marker("spoor")
    positional, named = (list(mark.args), dict(mark.kwargs)) if mark else ([], {})
    root = positional.pop(0) if positional else named.pop("root", ".")
    with Lab(request.config.rootpath / root, *positional, **named) as lab:
        yield lab
