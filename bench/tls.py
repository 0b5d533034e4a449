"""Relays MLLP with mutual TLS on both sides of the engine, and in plain text. Run it through bench/run."""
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


def rate(folder: Path, senders: int, count: int, secure: bool) -> float:
    """Messages delivered in a second. Each sender waits for an ACK before its next."""
    message = (HERE / "result.hl7").read_bytes().replace(b"\n", b"\r")
    header = message[:message.index(b"\r")].split(b"|")
    rest = message[message.index(b"\r"):]
    for sender in range(senders):
        headers = (b"|".join([*header[:9], b"%d" % each, *header[10:]]) for each in range(sender, count, senders))
        (folder / f"{sender}.hl7").write_bytes(b"".join(each + rest for each in headers))
    size = sum((folder / f"{sender}.hl7").stat().st_size for sender in range(senders))
    flags = ["--ca", "both.pem", "--certificate", "both.pem", "--key", "both.key"] if secure else []
    tls = "{ca: both.pem, certificate: both.pem, key: both.key}" if secure else "false"
    with serving(folder, "received", "listen", "mllp://127.0.0.1:0", "--raw", *flags) as receiver, \
            tempfile.TemporaryDirectory(dir=folder) as data:
        (folder / "relay.yaml").write_text(f"source: {{mllp: {{listen: '127.0.0.1:0', tls: {tls}}}}}\n"
                                           f"destinations: {{out: {{mllp: {{connect: '{receiver}', tls: {tls}}}}}}}\n")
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
            pairs = [(rate(folder, senders, total, True), rate(folder, senders, total, False)) for _ in range(ROUNDS)]
            ratio, secure = statistics.median_low((secure / plain, secure) for secure, plain in pairs)
            print(f"MLLP over mutual TLS, {senders} sending: {ratio:.2f} of plain ({secure:.0f}/s)")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 12_000)
