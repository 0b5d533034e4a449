"""Compares intake over HTTP with intake over MLLP. Run it through bench/run."""
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
GENERATOR = str(BUILD / "levity-intake-load")
CONNECTIONS = 16
SECONDS = 2
ROUNDS = 5

MESSAGE = (HERE / "result.hl7").read_bytes().replace(b"\n", b"\r")
HEAD = ("POST /results HTTP/1.1\r\nHost: 127.0.0.1\r\nUser-Agent: levity-intake-load\r\nAccept: */*\r\n"
        f"Content-Type: application/hl7-v2; charset=utf-8\r\nContent-Length: {len(MESSAGE)}\r\n\r\n")
# By source: the request, and how its reply ends.
EXCHANGES = {"http": (HEAD.encode() + MESSAGE, "\r"), "mllp": (b"\x0b" + MESSAGE + b"\x1c\r", "\x1c\r")}


def rate_of(source: str) -> float:
    """Messages that a new engine stores and acknowledges in a second."""
    request, ending = EXCHANGES[source]
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        channel = Path(scratch) / "intake.yaml"
        channel.write_text(f"source: {{{source}: {{listen: '127.0.0.1:0'}}}}\nformat: hl7\n")
        with subprocess.Popen([BUILD / "levity", "run", channel], stderr=subprocess.PIPE, text=True) as engine:
            try:
                assert engine.stderr
                listening = re.search(r"listening on .*:(\d+)", engine.stderr.readline())
                assert listening
                load = [GENERATOR, listening[1], str(CONNECTIONS), str(SECONDS), "MSA|AA", ending]
                return float(subprocess.run(load, input=request, stdout=subprocess.PIPE, check=True).stdout)
            finally:
                engine.terminate()
                engine.communicate()


def main() -> None:
    pairs = [(rate_of("http"), rate_of("mllp")) for _ in range(ROUNDS)]
    ratio, rate = statistics.median_low((http / mllp, http) for http, mllp in pairs)
    print(f"HTTP intake from {CONNECTIONS} connections: {ratio:.2f} of MLLP ({rate:.0f}/s)")


if __name__ == "__main__":
    main()
