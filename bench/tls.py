"""Relays MLLP with mutual TLS on one or both sides of the engine, and in plain text. Run it through bench/run."""
import contextlib
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
LEVITY = HERE.parent / "build" / "levity"
ROUNDS = 5
PATIENCE = 300


@contextlib.contextmanager
def serving(folder: Path, output: str, *arguments: str) -> Iterator[str]:
    """Runs a command that listens, and gives its address."""
    with (folder / output).open("wb") as file, \
            subprocess.Popen([str(LEVITY), *arguments], cwd=folder, stdout=file, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr
            line = process.stderr.readline().decode()
            listening = re.search(r"listening on (\S+)", line)
            assert listening, line
            yield listening[1]
        finally:
            process.terminate()


def rate(folder: Path, senders: int, count: int, sides: int) -> float:
    """Messages delivered in a second. Each sender waits for an ACK before its next. One side of TLS is theirs."""
    message = (HERE / "result.hl7").read_bytes().replace(b"\n", b"\r")
    header = message[:message.index(b"\r")].split(b"|")
    rest = message[message.index(b"\r"):]
    for sender in range(senders):
        headers = (b"|".join([*header[:9], b"%d" % each, *header[10:]]) for each in range(sender, count, senders))
        (folder / f"{sender}.hl7").write_bytes(b"".join(each + rest for each in headers))
    size = sum((folder / f"{sender}.hl7").stat().st_size for sender in range(senders))
    secure = ["--ca", "both.pem", "--certificate", "both.pem", "--key", "both.key"]
    block = "{ca: both.pem, certificate: both.pem, key: both.key}"
    flags, inbound = (secure, block) if sides > 0 else ([], "false")
    far_flags, outbound = (secure, block) if sides > 1 else ([], "false")
    with serving(folder, "received", "listen", "mllp://127.0.0.1:0", "--raw", *far_flags) as receiver, \
            tempfile.TemporaryDirectory(dir=folder) as data:
        (folder / "relay.yaml").write_text(
            f"source: {{mllp: {{listen: '127.0.0.1:0', tls: {inbound}}}}}\n"
            f"destinations: {{out: {{mllp: {{connect: '{receiver}', tls: {outbound}}}}}}}\n")
        with serving(folder, "log", "run", "relay.yaml", "--data", data) as engine:
            started = time.perf_counter()
            sending = [subprocess.Popen([str(LEVITY), "send", f"mllp://{engine}", f"{sender}.hl7", *flags], cwd=folder,
                                        stdout=subprocess.DEVNULL) for sender in range(senders)]
            assert [each.wait(PATIENCE) for each in sending] == senders * [0]
            while (folder / "received").stat().st_size < size:
                assert time.perf_counter() - started < PATIENCE
                time.sleep(0.005)
            seconds = time.perf_counter() - started
    assert (folder / "received").stat().st_size == size
    return count / seconds


def main(count: int) -> None:
    with tempfile.TemporaryDirectory(dir=LEVITY.parent) as scratch:
        folder = Path(scratch)
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "99", "-out", "both.pem",
                        "-keyout", "both.key", "-subj", "/CN=bench", "-addext", "subjectAltName=IP:127.0.0.1"],
                       cwd=folder, check=True, capture_output=True)
        for senders, total in (1, count), (16, 4 * count):
            rounds = [[rate(folder, senders, total, sides) for sides in range(3)] for _ in range(ROUNDS)]
            for sides, name in (1, "from the senders"), (2, "on both sides"):
                ratio, secure = statistics.median_low((each[sides] / each[0], each[sides]) for each in rounds)
                print(f"MLLP with mutual TLS {name}, {senders} sending: {ratio:.2f} of plain ({secure:.0f}/s)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 12_000)
