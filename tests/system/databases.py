"""Real databases for tests: servers of their own on loopback, in temporary folders."""
import contextlib
import os
import pwd
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import psycopg2
import pymysql
import pytest

from certificates import Authority
from peers import PATIENCE, unused_port, wait_until

PASSWORD = "s3cret word"


class Server:
    """It offers TLS, with a certificate for 127.0.0.1 from `authority`. The user `levity` has PASSWORD."""

    def __init__(self):
        # Neither server runs as root, and pytest's folders are closed to others.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="levity-db-")), unused_port()
        self.authority = Authority(self.folder / "tls")
        self.identity = self.authority.issue("server", names=["127.0.0.1"])
        self.as_user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.as_user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [self.folder, *self.folder.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        assert self._spawn(self.setup_command()).wait() == 0, self.log
        self.start()
        self.run(self.USERS)

    def run(self, statements):
        with contextlib.closing(self.connect()) as connection:
            for statement in statements:
                connection.cursor().execute(statement)

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def _spawn(self, command):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log,
                                    env={"PATH": "/usr/sbin:/usr/bin"}, **self.as_user)

    def _answers(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(psycopg2.OperationalError, pymysql.OperationalError):
            self.connect().close()
            return True

    def start(self):
        self.process = self._spawn(self.command())
        wait_until(self._answers, "the database to start")

    def _signal_all(self, number):
        """Its first process is stopped meanwhile, so that it starts no more."""
        pid = self.process.pid
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: state_of(pid)[0] == "T")
        children = [int(path.name) for path in Path("/proc").glob("[0-9]*") if state_of(path.name)[1] == pid]
        for each in [*children, pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)
        return children

    def kill(self):
        children = self._signal_all(signal.SIGKILL)
        self.process.wait()
        wait_until(lambda: all(state_of(child)[0] in "ZX" for child in children))

    @contextlib.contextmanager
    def frozen(self):
        self._signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    @contextlib.contextmanager
    def refusing_writes(self, obstacle):
        """To `levity`, on its new connections. OBSTACLES has the statements that raise each, and that lift it."""
        put, lift = self.OBSTACLES[obstacle]
        self.run(put)
        try:
            yield
        finally:
            self.run(lift)

    def close(self):
        self.process.send_signal(self.QUIT)
        self.process.wait(PATIENCE)
        shutil.rmtree(self.folder)


def state_of(pid):
    """A process's state and its parent."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()[:2]
        return state, int(parent)
    except (OSError, ValueError):
        return "X", 0


class Postgresql(Server):
    SCHEME, QUIT = "postgresql", signal.SIGQUIT
    USERS = [f"create user levity superuser password '{PASSWORD}'"]
    # A new database would be hundreds of files.
    NAME = "postgres"
    RESET = ["select pg_terminate_backend(pid) from pg_stat_activity where usename = 'levity'",
             "drop schema public cascade", "create schema public"]
    OBSTACLES = {
        "read-only": (["alter user levity set default_transaction_read_only = on"], ["alter user levity reset all"]),
        "lacks a permission": (["alter user levity nosuperuser", "grant usage on schema public to levity",
                                "grant select on all tables in schema public to levity"],
                               ["alter user levity superuser"])}

    @staticmethod
    def program(name):
        return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))

    def setup_command(self):
        return [self.program("initdb"), "--no-sync", "--username=admin", "--auth-local=trust",
                "--auth-host=scram-sha-256", "--encoding=UTF8", "--locale=C", "data"]

    def command(self):
        return [self.program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder,
                "--fsync=off", "--shared_buffers=16MB", "--timezone=UTC", "--datestyle=German", "--ssl=on",
                f"--ssl_cert_file={self.identity.certificate}", f"--ssl_key_file={self.identity.key}",
                f"--ssl_ca_file={self.authority.file}"]

    def connect(self, name="postgres"):
        connection = psycopg2.connect(host=self.folder, port=self.port, user="admin", dbname=name)
        connection.autocommit = True
        return connection


class Mariadb(Server):
    """It is lax and speaks Latin-1, as many old servers do."""
    SCHEME, QUIT = "mysql", signal.SIGKILL
    USERS = [f"create user levity@'127.0.0.1' identified by '{PASSWORD}'", "grant all on *.* to levity@'127.0.0.1'"]
    NAME = "lab"
    RESET = ["kill user levity", "create or replace database lab"]
    OBSTACLES = {
        "read-only": (["revoke read_only admin on *.* from levity@'127.0.0.1'", "set global read_only = 1"],
                      ["set global read_only = 0", USERS[-1]]),
        "lacks a permission": (["revoke insert, update on *.* from levity@'127.0.0.1'"], [USERS[-1]])}

    def _options(self):
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}", "--skip-name-resolve",
                "--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=2",
                "--innodb-use-native-aio=0", "--debug-no-sync"]

    def setup_command(self):
        return ["mariadb-install-db", *self._options(), "--auth-root-authentication-method=normal", "--skip-test-db"]

    def command(self):
        return ["mariadbd", *self._options(), "--bind-address=127.0.0.1", f"--port={self.port}", "--sql-mode=",
                f"--socket={self.folder}/socket", "--character-set-server=latin1", "--default-time-zone=+00:00",
                "--max-allowed-packet=1M", f"--ssl-cert={self.identity.certificate}",
                f"--ssl-key={self.identity.key}", f"--ssl-ca={self.authority.file}"]

    def connect(self, name=None):
        return pymysql.connect(unix_socket=f"{self.folder}/socket", user="root", database=name, autocommit=True)


class Database:
    """An empty one. `engine` is what runs it, whether or not `url` reaches it through ODBC."""

    def __init__(self, kind, folder, server=None):
        self.engine, self.server = kind.removeprefix("odbc-"), server
        self.odbc, self.path = kind != self.engine, folder / "lab results.db"
        if server:
            self.name = server.NAME
            server.run(server.RESET)
        self.binary = {"postgresql": "bytea"}.get(self.engine, "blob")
        self.text = {"mariadb": "mediumtext charset utf8mb4"}.get(self.engine, "text")
        self.serial = {"sqlite": "integer primary key"}.get(self.engine, "serial primary key")

    @property
    def url(self):
        if not self.server:
            return f"odbc:Driver=SQLite3;Database={self.path}" if self.odbc else f"sqlite:{self.path}"
        if self.odbc:
            return (f"odbc:Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={self.server.port};Database={self.name};"
                    f"UID=levity;PWD={{{PASSWORD}}};CommLog=0")
        return f"{self.server.SCHEME}://levity:{PASSWORD.replace(' ', '%20')}@127.0.0.1:{self.server.port}/{self.name}"

    def connect(self):
        return contextlib.closing(self.server.connect(self.name) if self.server
                                  else sqlite3.connect(self.path, timeout=PATIENCE, isolation_level=None))

    def run(self, *statements):
        """Returns the rows of the last."""
        with self.connect() as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            return [tuple(bytes(value) if isinstance(value, memoryview) else value for value in row) for row in rows]

    def column(self, sql):
        return [row[0] for row in self.run(sql)]

    def wait_for(self, sql, count):
        """Waits until the query gives that many rows, and returns them."""
        return wait_until(lambda: len(rows := self.run(sql)) >= count and rows, f"{count} rows")


def only(*kinds):
    """Narrows the fixture `database`."""
    return pytest.mark.parametrize("database", kinds, indirect=True)


NATIVE = only("sqlite", "postgresql", "mariadb")
SERVERS = only("postgresql", "mariadb")
