"""Times the file source on one large CSV file and on many small HL7 files. Run it through bench/run."""
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from formats import BUILD, write_csv

SIZE = 200_000_000
FILES = 100_000


def drain(root: Path, glob: str, last: str) -> tuple[float, float]:
    """The seconds until the last file is archived, and the engine's peak memory in MiB."""
    channel = root / "channel.yaml"
    channel.write_text(f"source: {{file: {{folder: in, glob: '{glob}', steady_for: 1ms}}}}\n")
    os.sync()
    started = time.perf_counter()
    command = [str(BUILD / "levity"), "run", str(channel), "--data", str(root / "data")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as engine:
        try:
            while not (root / "in/archive" / last).exists():
                assert engine.poll() is None, "the engine has ended"
                time.sleep(0.01)
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{engine.pid}/status").read_text())[0]
            return time.perf_counter() - started, int(peak) / 1024
        finally:
            engine.terminate()


def large_file(root: Path, size: int) -> str:
    write_csv(root / "in/results.csv", size)
    seconds, peak = drain(root, "*.csv", "results.csv")
    return f"a CSV file of {size} bytes: {size / seconds / 1e6:.1f} MB/s ({seconds:.2f} s, {peak:.1f} MiB)"


def small_files(root: Path, count: int) -> str:
    content = Path(__file__).with_name("result.hl7").read_bytes()
    for number in range(count):
        (root / f"in/{number}.hl7").write_bytes(content)
    seconds, peak = drain(root, "*.hl7", f"{count - 1}.hl7")
    return f"{count} HL7 files: {count / seconds:.0f} files/s ({seconds:.2f} s, {peak:.1f} MiB)"


def main() -> None:
    """An argument scales both sizes."""
    scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1
    for measure, amount in ((large_file, SIZE), (small_files, FILES)):
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            (Path(scratch) / "in").mkdir()
            print(measure(Path(scratch), int(amount * scale)))


if __name__ == "__main__":
    main()
