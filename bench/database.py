"""Compares MLLP into PostgreSQL rows with pgbench making the same insert. Run it through bench/run."""
import contextlib
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"))
CONNECTIONS = 16
SECONDS = 2
ROUNDS = 3

FRAME = b"\x0b" + (HERE / "result.hl7").read_bytes().replace(b"\n", b"\r") + b"\x1c\r"
INSERT = "insert into result (mrn, panel, code, value) values (:mrn, :panel, :code, :value)"
PATHS = {"mrn": "PID-3.1", "panel": "OBR-4.1", "code": "OBX-3.1", "value": "OBX-5"}


def output_of(*command: str | Path, stdin: bytes = b"") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout.decode().strip()


def sql(url: str, statement: str) -> str:
    return output_of(PROGRAMS / "psql", "--no-psqlrc", "--quiet", "--tuples-only", "--command", statement, url)


@contextlib.contextmanager
def server() -> Iterator[str]:
    """With default settings, so that each commit is synced. It listens only on a socket in its own folder."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        unprivileged = ["env", "--chdir", folder]
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            unprivileged += ["runuser", "--user", "nobody", "--"]
        control = [*unprivileged, str(PROGRAMS / "pg_ctl"), "--pgdata", "data"]
        output_of(*control, "init", "--options", "--username=bench --auth=trust --encoding=UTF8 --locale=C")
        output_of(*control, "start", "--log", "log", "--options", f"-h '' -k {folder}")
        try:
            yield f"postgresql://bench@/postgres?host={folder}"
        finally:
            output_of(*control, "stop")


def pgbench_rate(url: str) -> float:
    values = [f"--define={name}={output_of(BUILD / 'levity', 'get', path, HERE / 'result.hl7')}"
              for name, path in PATHS.items()]
    report = output_of(PROGRAMS / "pgbench", "--no-vacuum", "--protocol=prepared", f"--time={SECONDS}", "--file=-",
                       *values, url, stdin=INSERT.encode())
    rate = re.search(r"tps = ([\d.]+)", report)
    assert rate
    return float(rate[1])


def levity_rate(url: str, scratch: Path) -> float:
    """From the first message to the commit of the last row."""
    parameters = {name: f"${{{path}}}" for name, path in PATHS.items()}
    destination = {"database": {"url": url, "sql": INSERT, "parameters": parameters}}
    channel = scratch / "rows.yaml"
    channel.write_text(f"source: {{mllp: {{listen: '127.0.0.1:0'}}}}\ndestinations: {{rows: {destination}}}\n")
    with subprocess.Popen([BUILD / "levity", "run", channel], stderr=subprocess.PIPE, text=True) as engine:
        try:
            assert engine.stderr
            listening = re.search(r"listening on .*:(\d+)", engine.stderr.readline())
            assert listening
            started = time.time()
            sent = SECONDS * float(output_of(BUILD / "levity-intake-load", listening[1], str(CONNECTIONS), str(SECONDS),
                                             "MSA|AA", "\x1c\r", stdin=FRAME))
            while int(sql(url, "select count(*) from result")) < sent - SECONDS:
                assert engine.poll() is None
                time.sleep(0.5)
        finally:
            engine.terminate()
            engine.communicate()
    return float(sql(url, f"select count(*) / (extract(epoch from max(written)) - {started}) from result"))


def main() -> None:
    pairs = []
    with server() as url:
        sql(url, "create table result (id bigserial primary key, mrn text, panel text, code text, value text, "
                 "written timestamptz default now())")
        for _ in range(ROUNDS):
            sql(url, "truncate result")
            with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
                pairs.append((levity_rate(url, Path(scratch)), pgbench_rate(url)))
    ratio, rate = statistics.median_low((ours / theirs, ours) for ours, theirs in pairs)
    print(f"MLLP to PostgreSQL rows from {CONNECTIONS} senders: {ratio:.1f} times one pgbench client ({rate:.0f}/s)")


if __name__ == "__main__":
    main()
