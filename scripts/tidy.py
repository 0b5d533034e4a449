"""Runs clang-tidy on each C++ file, or on those whose path holds an argument.

A pass is remembered by a hash of the tool, its rules, the flags and every file that the source includes.
"""
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "levity-tidy"
TIDY = "clang-tidy-22"
# Google Benchmark's macros use __COUNTER__, which this clang takes for an extension and the compiler does not.
COUNTER = "-Wno-c2y-extensions"


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def hash_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def flags_of(command: str) -> list[str]:
    """Without the precompiled header, so that a file which leans on it for an include fails here."""
    command = re.sub(r" -Xclang -include(-pch)? -Xclang \S+| -Winvalid-pch| -o .*", "", command)
    return shlex.split(command)[1:]


def passes(entry: dict[str, str], tool: str) -> bool:
    source, flags = entry["file"], flags_of(entry["command"])
    included = shlex.split(output_of(["clang++-19", *flags, "-M", source]).replace("\\\n", ""))[1:]
    inputs = [tool, source, *flags, *map(hash_of, included)]
    mark = CACHE / hashlib.sha256("\n".join(inputs).replace(str(ROOT), "").encode()).hexdigest()
    if mark.exists():
        return True
    result = subprocess.run([TIDY, "--quiet", source, "--", *flags, COUNTER], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, file=sys.stderr)
        return False
    mark.touch()
    return True


def main(wanted: list[str]) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    tool = output_of([TIDY, "--version"]).splitlines()[0] + hash_of(str(ROOT / ".clang-tidy"))
    entries = [entry for entry in json.loads((ROOT / "build/compile_commands.json").read_text())
               if entry["file"].endswith(".cpp") and any(part in entry["file"] for part in wanted or [""])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: passes(entry, tool), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
