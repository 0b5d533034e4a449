"""What `check` says of databases, and the examples."""
import contextlib
import json
import re
from http.client import HTTPConnection

import pytest

from harness import ROOT, levity
from peers import PATIENCE, message, wait_until

SERVER = "url: 'postgresql://me:hunter2@127.0.0.1:1/lab'"


@pytest.mark.parametrize("options, complaint", [
    (f"{SERVER}, sql: 'select ${{PID-3}}'", "cannot depend on a message"),
    (f"{SERVER}, sql: 'select :mnr', parameters: {{mrn: x}}", "`:mnr` has no value"),
    (f"{SERVER}, sql: \"select ':mrn'\", parameters: {{mrn: x}}", "no statement uses `:mrn`"),
    (f"{SERVER}, sql: select 1, tls: {{subjects: [CN=db]}}", "neither `server_name` nor `subjects`"),
    (f"{SERVER}, sqll: select 1", "unknown key `sqll`"),
    ("url: 'postgresql://me:hunter2/x@127.0.0.1/lab', sql: select 1", "`@` after its host"),
    ("url: 'postgresql://127.0.0.1/lab?password=hunter2&sslmode=require', sql: select 1", "would not check"),
    ("url: 'mysql://me:hunter2@127.0.0.1/lab?ssl=true', sql: select 1", "not known"),
    ("url: 'odbc:DSN=lab;PWD=hunter2', sql: select 1, tls: true", "the driver's own"),
    ("url: 'oracle://me:hunter2@127.0.0.1', sql: select 1", "not the URL of a database"),
    ("name: lap, sql: select 1", "did you mean `lab`"),
    ("name: lab, sql: select 1, timeout: 1s", "belongs in levity.yaml"),
])
def test_a_destinations_faults_are_named_without_its_password(engine, options, complaint):
    engine.write("levity.yaml", "databases: {lab: 'sqlite:lab.db'}")
    engine.channel(f"destinations: {{db: {{database: {{{options}}}}}}}")

    said = levity("check", engine.root, status=1).err

    assert complaint in said and "test.yaml:2:" in said
    assert "hunter2" not in said


@pytest.mark.parametrize("options, complaint", [
    ("sql: select 1, mark: update orders set sent = 1", "could mark rows that were never read"),
    ("sql: select 1, bookmark: {id: 0}", "no statement uses `:id`"),
    ("sql: 'select :id'", "`:id` has no value"),
    ("sql: 'select :id', bookmark: {id: 0}, mark: 'select :id'", "not by both"),
    ("sql: select 1, overlap: 1m", "needs `bookmark`"),
])
def test_a_sources_faults_are_named(engine, options, complaint):
    engine.write("channels/test.yaml", f"source: {{database: {{url: 'sqlite:lab.db', {options}}}}}")

    assert complaint in levity("check", engine.root, status=1).err


def test_a_channel_alone_needs_only_its_own_databases_and_opens_none(engine):
    engine.write("levity.yaml", "databases: {lab: 'sqlite:lab.db', other: '${env.NOT_SET}'}")
    path = engine.channel("destinations: {db: {database: {name: lab, sql: select 1}}}")

    assert "levity.yaml:1:" in levity("check", engine.root, status=1).err
    assert "PID" in levity("try", path, "-", stdin=message("1")).out
    assert not (engine.root / "lab.db").exists()


def test_the_examples_store_results_answer_for_them_and_file_them(engine):
    for name in ("levity.yaml", "channels/warehouse.yaml", "channels/result-query.yaml", "channels/review.yaml"):
        text = re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:0", (ROOT / "config" / name).read_text())
        engine.write(name, text.replace("enabled: false", ""))
    engine.start().send((ROOT / "config/samples/result.hl7").read_bytes().replace(b"\n", b"\r"), name="warehouse")
    wait_until(lambda: (engine.root / "out/review/3.json").exists())

    with contextlib.closing(HTTPConnection("127.0.0.1", engine.port("result-query"), timeout=PATIENCE)) as client:
        client.request("GET", "/patients/100234/results")
        answer = json.load(client.getresponse())

    assert answer == [{"code": "GLU", "value": "182"}, {"code": "K", "value": ""}, {"code": "NA", "value": "139"}]
