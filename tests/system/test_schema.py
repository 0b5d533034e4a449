"""`levity schema` accepts what loads, and refuses what is misspelt."""
import json
import random

import jsonschema
import pytest

from harness import ROOT, levity
from schemas import errors_in, kind_of, read_yaml, schema, schema_errors

EXAMPLES = sorted((ROOT / "config").rglob("*.yaml"))
# Under these, the user chooses the keys.
FREE = {"set", "values", "with", "parameters", "fields", "json", "csv", "xml", "env", "secrets", "meta", "namespaces",
        "totals", "bookmark", "headers"}


@pytest.mark.parametrize("kind", ["channel", "levity", "steps", "environment", "test"])
def test_each_schema_is_draft_7(kind):
    jsonschema.Draft7Validator.check_schema(schema(kind))


def test_the_default_is_the_channels_and_has_help_defaults_and_choices():
    start = json.loads(levity("schema").out)["properties"]["start"]

    assert start["description"].startswith("If paused")
    assert start["default"] == "running"
    assert '"enum": ["running", "paused"]' in json.dumps(start)
    assert "did you mean `test`?" in levity("schema", "--for", "tests", status=2).err


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_fit(path):
    assert schema_errors(path) == []


@pytest.mark.parametrize("text", [
    "enabled: ${env.YES}\nstart: PAUSED",
    "enabled: 'no'\nname: 2024\nformat: CSV",
    "x-common: &common {tries: '5', retry_delay: 1.5 S}\ndestinations: {a: {<<: *common, file: {path: '${MSH-10}'}}}",
    "destinations: {a: {tries: '${env.COUNT}', mllp: {connect: '${env.PEER}'}, on_reply: {code: AE, action: hold}}}",
    "destinations:\nsteps:",
    "format: {csv: {header: 2, columns: [1, true]}}",
    "format: {json: }",
    "steps: [filter: true, dedupe: , delete: [NTE, PID-8], set: {PID-8: 1.0, PID-9: null}, convert: json]",
    "steps: [{map: {field: PID-8, values: {1: 2, NO: false}}, when: true, name: 7}]",
    "steps: [switch: [{when: PID-8, steps: [each: {of: OBX, steps: [switch: {cases: {steps: []}}]}]}]]",
    "steps: [convert: {to: {fixed: {columns: [{name: a, width: 2}]}}}]",
])
def test_what_loads_fits(engine, text):
    path = engine.channel(text)

    levity("check", path, env={"YES": "yes", "COUNT": "2", "PEER": "127.0.0.1:6662"})
    assert schema_errors(path) == []


@pytest.mark.parametrize("text", [
    "enabled: perhaps",
    "start: pause",
    "format: cvs",
    "format: {csv: {seperator: ;}}",
    "steps: [when: PID-8]",
    "steps: [{filter: PID-8, split: OBX}]",
    "steps: [map: {values: {a: b}}]",
    "steps: [dedupe: {within: 30}]",
    "steps: [each: {of: OBX, steps: [sett: {OBX-1: 1}]}]",
    "destinations: {a: {tries: many, mllp: {connect: '127.0.0.1:6662'}}}",
    "destinations: {a: {mllp: {connect: nowhere}}}",
    "destinations: [file: {path: a}]",
])
def test_what_does_not_load_does_not_fit(engine, text):
    path = engine.channel(text)

    levity("check", path, status=1)
    assert schema_errors(path) != []


def declared_keys(content, parent=None):
    """Each map that holds a key which Levity names, with that key."""
    if isinstance(content, list):
        for item in content:
            yield from declared_keys(item)
    for key, value in content.items() if isinstance(content, dict) else ():
        if parent not in ("databases", "destinations", "expect") and not key.startswith("x-"):
            yield content, key
        if key not in FREE and not key.startswith("x-"):
            yield from declared_keys(value, key)


def test_any_misspelt_key_in_the_examples_is_refused():
    chance = random.Random(8)
    for path in EXAMPLES * 5:
        content = read_yaml(path)
        owner, key = chance.choice(list(declared_keys(content)))
        owner[key + chance.choice("qz_")] = owner.pop(key)
        assert errors_in(content, kind_of(path)) != [], (path, key)
