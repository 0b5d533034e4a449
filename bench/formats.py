"""Times `convert` beside Miller and `get` beside jq, on 200 MB and on one row. Run it through bench/run."""
import csv
import hashlib
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BUILD = Path(__file__).resolve().parent.parent / "build"
SIZE = 200_000_000
ROUNDS = 3
FAMILIES = ["Okafor", "Nguyen", "Müller", "O'Brien", "García", "Kowalski", "Smith, Jr.", "Tanaka"]
TESTS = [("2951-2", "Sodium", "mmol/L"), ("2345-7", "Glucose", "mg/dL"), ("718-7", "Hemoglobin", "g/dL")]
NOTES = ["", "", "", "repeat in the morning", 'called to "ward 4", read back']


class Run(NamedTuple):
    seconds: float
    mebibytes: float


def results() -> Iterator[dict[str, str]]:
    dice = random.Random(1)
    while True:
        code, name, unit = dice.choice(TESTS)
        yield {"mrn": f"{dice.randrange(10**9):09}", "family": dice.choice(FAMILIES), "sex": dice.choice("FM"),
               "taken": f"2027-01-{dice.randint(1, 28):02}T{dice.randrange(24):02}:{dice.randrange(60):02}:00",
               "code": code, "test": name, "value": f"{dice.uniform(1, 200):.2f}", "unit": unit,
               "flag": dice.choice("NHL"), "note": dice.choice(NOTES)}


def write_csv(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        written = writer.writerow(next(results()))
        for row in results():
            written += writer.writerow(row.values())
            if written >= size:
                return


def write_json_lines(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        written = 0
        for row in results():
            nested = {"patient": {"mrn": row["mrn"], "name": [{"family": row["family"]}], "sex": row["sex"]},
                      "taken": row["taken"], "code": {"code": row["code"], "text": row["test"]},
                      "quantity": {"value": float(row["value"]), "unit": row["unit"]}, "note": row["note"]}
            written += file.write(json.dumps(nested, ensure_ascii=False) + "\n")
            if written >= size:
                return


def timed(command: list[str], output: Path) -> Run:
    """GNU time gives the peak, because a child of this process would start with all of Python's memory."""
    peak = output.with_suffix(".peak")
    with output.open("wb") as file:
        started = time.perf_counter()
        subprocess.run(["/usr/bin/time", "--format=%M", f"--output={peak}", *command], stdout=file, check=True)
        return Run(time.perf_counter() - started, int(peak.read_text()) / 1024)


def digest(path: Path) -> bytes:
    """Miller puts spaces after JSON's commas and colons."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total.update(block.replace(b" ", b""))
    return total.digest()


def compare(title: str, ours: list[str], theirs: list[str], source: Path) -> None:
    our_output, their_output = source.with_name("ours"), source.with_name("theirs")
    os.sync()
    pairs = [(timed([str(BUILD / "levity"), *ours, str(source)], our_output),
              timed([*theirs, str(source)], their_output)) for _ in range(ROUNDS)]
    assert digest(our_output) == digest(their_output), "the two outputs differ"
    ratio, run = statistics.median_low((other.seconds / own.seconds, own) for own, other in pairs)
    print(f"{title}, {source.stat().st_size} bytes: {ratio:.1f} times {theirs[0]} "
          f"({run.seconds:.3f} s, {run.mebibytes:.1f} MiB)")


def main() -> None:
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        rows, lines = Path(scratch) / "results.csv", Path(scratch) / "results.jsonl"
        for size in (SIZE, 1):
            write_csv(rows, size)
            compare("CSV to JSON", ["convert", "--to", "json"], ["mlr", "-S", "--icsv", "--ojsonl", "cat"], rows)
            write_json_lines(lines, size)
            compare("a field of JSON Lines", ["get", "$.patient.name[0].family"],
                    ["jq", "-r", ".patient.name[0].family"], lines)


if __name__ == "__main__":
    main()
