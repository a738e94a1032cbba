import pytest

from properties.synthetic import Maker


@pytest.fixture(scope="session")
def maker(robot):
    return Maker(robot)
