"""Fails if a folder includes one that it must not know of."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ALLOWED: dict[str, set[str]] = {
    "engine": set(),
    "parsers": {"engine"},
    "transformers": {"engine", "parsers"},
    "adapters": {"engine", "parsers"},
    "channels": {"engine"},
    "service": {"engine", "parsers", "transformers", "adapters", "channels"},
}


def faults_in(folder: str, path: Path) -> list[str]:
    faults = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = re.match(r'\s*#\s*include\s*(["<])([^/">]*)', line)
        ours = include is not None and (include[1] == '"' or include[2] in ALLOWED)
        if include and ours and include[2] not in ALLOWED[folder] | {folder}:
            faults.append(f"{path.relative_to(ROOT)}:{number}: {folder}/ must not include {include[2]}")
    return faults


def main() -> int:
    faults = [fault for folder in ALLOWED for path in (ROOT / folder).rglob("*.[ch]pp")
              for fault in faults_in(folder, path)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
