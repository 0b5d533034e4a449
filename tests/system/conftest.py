import contextlib

import pytest

from databases import Database, Mariadb, Postgresql
from harness import Engine
from peers import Receiver
from sites import Site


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


@pytest.fixture(scope="session")
def database_servers():
    """By kind. Each is started when a test first needs it."""
    servers = {}
    yield servers
    for server in servers.values():
        server.close()


@pytest.fixture(params=["sqlite", "postgresql", "mariadb", "odbc-sqlite", "odbc-postgresql"])
def database(request, tmp_path, database_servers, monkeypatch):
    if request.param == "odbc-postgresql":
        # That driver does not free the result of a statement that it has failed to prepare.
        (tmp_path / "leaks").write_text("leak:psqlodbc\n")
        monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={tmp_path}/leaks:print_suppressions=0")
    kind = {"postgresql": Postgresql, "mariadb": Mariadb}.get(request.param.removeprefix("odbc-"))
    if kind and kind not in database_servers:
        database_servers[kind] = kind()
    return Database(request.param, tmp_path, database_servers.get(kind))


@pytest.fixture
def site():
    """Makes HTTP servers, and closes them at the end."""
    with contextlib.ExitStack() as made:
        yield lambda *arguments, **options: made.enter_context(contextlib.closing(Site(*arguments, **options)))
