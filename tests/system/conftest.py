import pytest

from harness import Engine
from peers import Receiver


@pytest.fixture
def engine(tmp_path):
    """If it is still running at the end, it must stop cleanly."""
    instance = Engine(tmp_path)
    yield instance
    if instance.process:
        instance.stop()


@pytest.fixture
def receiver():
    """Makes receivers, and closes them at the end."""
    made = []

    def make(*arguments, **options):
        made.append(Receiver(*arguments, **options))
        return made[-1]
    yield make
    for each in made:
        each.close()
