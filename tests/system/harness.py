"""Runs the built program as a user does."""
import contextlib
import os
import re
import signal
import sqlite3
import subprocess
import textwrap
from pathlib import Path

from peers import PATIENCE, Peer, field, wait_until

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LEVITY_BUILD", ROOT / "build"))
LEVITY = BUILD / "levity"
SANITIZED = BUILD.name in ("asan", "tsan")


def assert_no_sanitizer_report(text):
    assert not re.search("Sanitizer|runtime error:", text), text


def levity(*arguments, stdin=b"", status=0, cwd=None, env=None):
    """Runs a command, and checks its exit status. The result's `out` and `err` are text."""
    result = subprocess.run([LEVITY, *map(str, arguments)], input=stdin, capture_output=True, timeout=PATIENCE, cwd=cwd,
                            env={**os.environ, **(env or {})})
    result.out, result.err = result.stdout.decode(errors="replace"), result.stderr.decode(errors="replace")
    assert_no_sanitizer_report(result.err)
    assert result.returncode == status, result.err
    return result


class Engine:
    """A configuration folder, and `levity run` on it."""

    def __init__(self, folder):
        self.root, self.data, self.process = folder / "config", folder / "data", None
        self.log_file = folder / "log"

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def channel(self, rest="", source="", name="test"):
        """A channel that listens on any port. `source` is more MLLP options, as in `ack: none, lenient: false`."""
        listener = f"source: {{mllp: {{listen: '127.0.0.1:0', {source}}}}}\n"
        return self.write(f"channels/{name}.yaml", listener + textwrap.dedent(rest))

    def start(self, *arguments, env=None):
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen([LEVITY, "run", self.root, "--data", self.data, *arguments], stderr=log,
                                            env={**os.environ, **(env or {})})
        wait_until(lambda: " ready, " in self.log or self.process.poll() is not None, "the engine to start")
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.terminate()
        assert self._wait() == 0, self.log

    def kill(self):
        self.process.kill()
        assert self._wait() == -signal.SIGKILL, self.log

    def _wait(self):
        process, self.process = self.process, None
        try:
            return process.wait(PATIENCE)
        finally:
            process.kill()
            assert_no_sanitizer_report(self.log)

    @property
    def log(self):
        """Since the last start."""
        return self.log_file.read_text(errors="replace")

    def port(self, name="test"):
        return int(wait_until(lambda: re.search(f" {name}: listening on .*:(\\d+)", self.log))[1])

    def connect(self, name="test"):
        return Peer.to(self.port(name))

    def send(self, *messages, name="test"):
        """Sends messages on one connection, and checks that each gets AA."""
        with self.connect(name) as sender:
            for content in messages:
                assert field(sender.send(content), "MSA", 1) == "AA"

    def query(self, sql, *values):
        with contextlib.closing(sqlite3.connect(f"file:{self.data}/store.db?mode=ro", uri=True)) as store:
            store.row_factory = sqlite3.Row
            return store.execute(sql, values).fetchall()

    def journey(self, status, count=1):
        """Waits until the store has that many outcomes with a status, and returns them."""
        def rows():
            found = self.query("SELECT * FROM journey WHERE status = ? ORDER BY message, input, output", status)
            return found if len(found) >= count else None
        return wait_until(rows, f"{count} {status}")
