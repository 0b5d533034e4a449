"""Checks a configuration's files against `levity schema`, as an editor does."""
import functools
import json

import jsonschema
import yaml

from harness import levity


class Loader(yaml.SafeLoader):
    """Like the YAML 1.2 of editors, it has no type for dates."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)


def read_yaml(path):
    return json.loads(json.dumps(yaml.load(path.read_text(), Loader)))  # JSON's keys are text.


def kind_of(path):
    if path.name.endswith(".test.yaml"):
        return "test"
    if path.name == "levity.yaml":
        return "levity"
    return {"steps": "steps", "environments": "environment"}.get(path.parent.name, "channel")


@functools.cache
def schema(kind):
    return json.loads(levity("schema", "--for", kind).out)


def errors_in(content, kind):
    return [error.message for error in jsonschema.Draft7Validator(schema(kind)).iter_errors(content)]


def schema_errors(path):
    return errors_in(read_yaml(path), kind_of(path))
