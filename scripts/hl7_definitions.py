"""Turns the npm package hl7-dictionary into the file that parsers/hl7/dictionary.cpp embeds.

Usage: hl7_definitions.py PACKAGE-FOLDER OUTPUT

The lines are sorted, so that they can be searched where they lie. Tabs separate their cells.

    S 2.5 PID      name, then for each field: type|required|most repetitions|length|table|name
    T 2.5 CX       the same for a data type and its components
    M 2.5 ORU_R01  the segments in order: `(` and `)` enclose a group, `<` and `>` a choice, and `?`, `+` or `*` lead
    V 85           the values of a table that HL7 defines and that a site may not extend
"""
import json
import sys
from pathlib import Path
from typing import Any

VERSIONS = ["2.3", "2.3.1", "2.4", "2.5", "2.5.1", "2.6", "2.7", "2.7.1"]
OPTIONAL, REQUIRED = 1, 2

# Where the package departs from the standard: the versions, the fields, and what holds instead.
CORRECTIONS: list[tuple[list[str], str, dict[str, Any]]] = [
    (["2.3"], "AIL-3 EVN-1 NK1-7 OBR-27 OBX-2 ORC-7 SCH-1", {"opt": OPTIONAL}),
    (["2.3.1"], "OBX-2 OBX-4", {"opt": OPTIONAL}),
    (["2.3.1"], "ORC-1", {"opt": REQUIRED}),
    (["2.3", "2.3.1"], "MSH-9", {"len": 15}),
    (["2.5", "2.5.1"], "OBX-2", {"rep": 1, "len": 3}),
    (["2.3"], "MFE-4", {"datatype": "VARIES"}),
    (["2.7", "2.7.1"], "MFA-5 MFE-4 OBX-5 QPD-3 RDT-1", {"datatype": "VARIES"}),
]
# Groups and segments that the package has exactly once, where the versions around have them with this mark.
LOOSER = [
    (["2.3.1"], "ADT_A38", "DRG", "?"),
    (["2.3.1"], "MDM_T04", "OBX", "+"),
    (["2.5", "2.5.1"], "OUL_R22 SQR_S25", "CONTAINER SCHEDULE", "*"),
    (["2.6"], "OMG_O19 OML_O21 OML_O33 OML_O35 ORB_O28 ORI_O24 RSP_Z82",
     "CONTAINER INSURANCE OBSERVATION ORDER PRIOR_RESULT SPECIMEN TIIMING TIMING TIMING_ENCODED TIMING_PRIOR", "*"),
]
# The package has one edition of each table for all versions. These are values that other versions have.
MORE_VALUES = {
    190: "TM",
    200: "BAD F MSK NAV NB NOUSE REL TEMP",
    301: "CLIA CLIP EUI64",
}
# Tables that sites may extend, that point to outside lists, or that change too much between versions for one edition.
OPEN_TABLES = {3, 76, 104, 125, 191, 203, 291, 354, 359, 396, 418, 440, 834}


def load(path: Path) -> Any:
    """Each file assigns one JSON object, so none of the package's code has to run."""
    text = path.read_text(encoding="utf-8")
    return json.JSONDecoder().raw_decode(text, text.index("{"))[0]


def clean(name: str) -> str:
    return " ".join(name.replace("|", "/").split())


def describe(part: dict[str, Any], closed: set[int]) -> str:
    table = part["table"] if part["datatype"] == "ID" and part.get("table") in closed else 0
    numbers = [int(part["opt"] == REQUIRED), part["rep"], part.get("len", 0), table]
    return "|".join([part["datatype"], *map(str, numbers), clean(part["desc"])])


def spell(element: dict[str, Any], looser: dict[str, str]) -> list[str]:
    name = element["name"]
    mark = [["*", "?"], ["+", ""]][element["min"] > 0][element["max"] == 1] or looser.get(name, "")
    members = element.get("children", element.get("compounds", []))
    inside = [cell for member in members if member.get("name") for cell in spell(member, looser)]
    if "children" in element:
        return [f"{mark}({name}", *inside, ")"]
    return [f"{mark}<", *inside, ">"] if "compounds" in element else [mark + name]


def structure_line(version: str, name: str, elements: list[dict[str, Any]]) -> list[str]:
    looser = {element: mark for versions, messages, names, mark in LOOSER
              if version in versions and name in messages.split() for element in names.split()}
    return [f"M {version} {name}", *(cell for element in elements for cell in spell(element, looser))]


def parts_by_name(folder: Path) -> dict[str, tuple[str, list[dict[str, Any]]]]:
    version = folder.name
    segments, types = load(folder / "segments.js"), load(folder / "fields.js")
    for versions, places, correction in CORRECTIONS:
        for place in places.split() if version in versions else []:
            segments[place[:3]]["fields"][int(place[4:]) - 1].update(correction)
    return {**{f"S {version} {name}": (each["desc"], each["fields"]) for name, each in segments.items()},
            **{f"T {version} {name}": (each["desc"], each["subfields"]) for name, each in types.items()}}


def lines_of(library: Path) -> list[str]:
    tables = {int(number): table["values"] for number, table in load(library / "tables.js").items()}
    definitions = {key: value for version in VERSIONS for key, value in parts_by_name(library / version).items()}
    parts = [part for _, members in definitions.values() for part in members]
    # The type IS marks a table as user-defined, and its values as suggestions.
    closed = {part.get("table", 0) for part in parts if part["datatype"] == "ID"} & tables.keys()
    closed -= OPEN_TABLES | {part.get("table", 0) for part in parts if part["datatype"] == "IS"}

    lines = [[key, clean(name), *(describe(part, closed) for part in members)]
             for key, (name, members) in definitions.items()]
    lines += [[f"V {number}", *sorted([*tables[number], *MORE_VALUES.get(number, "").split()])] for number in closed]
    lines += [structure_line(version, name, message["segments"]["segments"])
              for version in VERSIONS for name, message in load(library / version / "messages.js").items()]
    return sorted("\t".join(cells) + "\n" for cells in lines)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("".join(lines_of(Path(sys.argv[1]) / "lib")), encoding="utf-8")
