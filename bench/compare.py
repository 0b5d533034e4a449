"""Times HL7 handling beside python-hl7, and measures start-up and idle memory. Run it through bench/run."""
import json
import re
import socket
import statistics
import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import hl7

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
ROUNDS = 5


def python_work(text: str) -> str:
    message = hl7.parse(text)
    for path in ("MSH.F9.R1.C1", "MSH.F10", "PID.F3.R1.C1", "PID.F5.R1.C1", "OBX5.F5"):
        assert message[path]
    message["MSH.F5"] = "DOWNSTREAM"
    message["PID.F5.R1.C1"] = "EXAMPLE"
    return str(message)


def compare(copies: int) -> None:
    text = (HERE / "result.hl7").read_text().replace("\n", "\r")
    text += text[text.index("OBX"):] * (copies - 1)
    command = [str(BUILD / "levity-bench"), f"--benchmark_filter=/{copies}$", "--benchmark_format=json",
               "--benchmark_min_time=0.2"]
    pairs = []
    for _ in range(ROUNDS):
        count, seconds = timeit.Timer(lambda: python_work(text)).autorange()
        ours = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["benchmarks"][0]
        assert ours["label"] == python_work(text), "the two outputs differ"
        pairs.append((seconds / count * 1e9 / ours["real_time"], 1e9 / ours["real_time"]))
    ratio, rate = statistics.median_low(pairs)
    print(f"parse, read 5, set 2, write {len(text)} bytes: {ratio:.0f} times python-hl7 ({rate:.0f}/s)")


def start_once(folder: Path) -> tuple[float, float]:
    """Seconds until a message has been acknowledged, and resident MiB a second later."""
    message = (HERE / "result.hl7").read_bytes().replace(b"\n", b"\r")
    started = time.perf_counter()
    with subprocess.Popen([BUILD / "levity", "run", HERE / "channel.yaml", "--data", folder],
                          stderr=subprocess.PIPE, text=True) as engine:
        assert engine.stderr
        listening = re.search(r"listening on .*:(\d+)", engine.stderr.readline())
        assert listening
        with socket.create_connection(("127.0.0.1", int(listening[1]))) as sender:
            sender.sendall(b"\x0b" + message + b"\x1c\r")
            assert b"MSA|AA" in sender.recv(4096)
        ready = time.perf_counter() - started
        time.sleep(1)
        resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{engine.pid}/status").read_text())
        engine.terminate()
    assert resident
    return ready, int(resident[1]) / 1024


def measure_start() -> None:
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        for title in ("a new data folder", "an existing one"):
            runs = [start_once(Path(scratch) / str(index)) for index in range(ROUNDS)]
            ready = statistics.median(run[0] for run in runs)
            resident = statistics.median(run[1] for run in runs)
            print(f"start to first ACK, with {title}: {ready * 1000:.0f} ms; then idle in {resident:.1f} MiB")


if __name__ == "__main__":
    compare(1)
    compare(200)
    measure_start()
