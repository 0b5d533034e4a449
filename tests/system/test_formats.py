"""Formats other than HL7, through the commands and through a running engine."""
import csv
import io
import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import LEVITY, SANITIZED, levity
from peers import ack, field, wait_until

ROWS = 'mrn,name\n007,"Müller, ""Jo"""\n008,"two\nlines"\n'


def test_csv_goes_to_json_and_back(tmp_path):
    (tmp_path / "rows.CSV").write_text(ROWS)
    lines = levity("convert", "--to", "json", tmp_path / "rows.CSV").stdout
    assert [json.loads(line) for line in lines.splitlines()] == list(csv.DictReader(io.StringIO(ROWS)))
    assert levity("convert", "--from", "json", "--to", "csv", "-", stdin=lines).out == ROWS


def test_csv_gets_one_header_with_the_columns_of_all_messages():
    lines = b'{"a":1}\n{"b":"x","a":2}\n{"c":{"d":null},"b":"y"}\n'
    result = levity("convert", "--from", "json", "--to", "csv", "--to-option", "separator=;",
                    "--to-option", "byte_order_mark=true", "-", stdin=lines)
    assert result.out == "\ufeffa;b;c.d\n1;;\n2;x;\n;y;\n"


def test_a_bad_row_is_named_and_the_rest_goes_on(tmp_path):
    (tmp_path / "rows.csv").write_text("Title\n\na,b\nx,y\nshort\nz,w\n")
    result = levity("get", "${meta.row} ${meta.line} ${$.a}", "rows.csv", cwd=tmp_path, status=1)
    assert result.out == "1 4 x\n3 6 z\n"
    assert "rows.csv:5: error: the row has 1 cell" in result.err
    assert "rows.csv: warning: line 3 is taken as the header" in result.err


def test_a_large_file_keeps_its_order_and_its_line_numbers(tmp_path):
    rows = [f"{number},{'x' * 200}" if number % 1000 else "short" for number in range(2, 6000)]
    (tmp_path / "rows.csv").write_text("line,rest\n" + "\n".join(rows))
    result = levity("get", "${$.line} ${meta.line}", tmp_path / "rows.csv", status=1)
    assert result.out.splitlines() == [f"{number} {number}" for number in range(2, 6000) if number % 1000]
    assert re.findall(r":(\d+): error", result.err) == ["1000", "2000", "3000", "4000", "5000"]
    lines = levity("convert", "--to", "json", tmp_path / "rows.csv", status=1).out.splitlines()
    assert [json.loads(line)["line"] for line in lines] == result.out.split()[::2]


def test_options_are_given_and_checked_on_the_command_line():
    options = ["--format", "fixed", "--option", "columns=[{name: a, width: 2}, {name: b c, width: 2}]", "-"]
    assert levity("fields", "--json", *options, stdin=b"1 23\n").out == '{"$.a":"1","$[\\"b c\\"]":"23"}\n'
    assert "`separator`" in levity("fields", "--format", "csv", "--option", "seperator=;", "-", status=2).err
    assert "json" in levity("convert", "--to", "jsn", "-", status=2).err
    assert "another format" in levity("get", "$.a", "-", stdin=b"{}", status=1).err


def test_try_says_why_a_path_finds_nothing(engine):
    channel = engine.channel("""
        format: json
        steps:
          - each: {of: $.r, steps: [set: {$.p: '${$.id}'}]}
        """)
    result = levity("try", channel, "-", "--trace", stdin=b'{"id":"7","r":[{"p":1}]}')
    assert "write ../$.id" in result.err
    assert "$.r[0].p: 1 -> empty" in result.err


@pytest.mark.skipif(SANITIZED, reason="sanitizers hold on to freed memory")
@pytest.mark.parametrize("name, start, record, end", [
    ("csv", "a,b\n", "x," + "y" * 1000 + "\n", ""),
    ("json", "[", '{"a":"' + "y" * 1000 + '"},', "{}]"),
    ("json", "", '{"a":"' + "y" * 1000 + '"}', ""),
    ("hl7", "", "MSH|^~\\&|" + "y" * 1000 + "\r", ""),
], ids=["csv", "array", "one line", "hl7"])
def test_memory_does_not_grow_with_the_file(name, start, record, end):
    with subprocess.Popen([LEVITY, "convert", "--from", name, "--to", "json", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL) as process:
        process.stdin.write((start + record * 60_000 + end).encode())
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    assert process.returncode == 0
    assert int(peak[1]) < 25_000


def test_a_channel_takes_csv_and_sets_a_bad_row_aside(engine, receiver):
    sink = receiver()
    engine.channel(f"""
        format: csv
        steps:
          - build:
              hl7: MSH|^~\\&|||||||ADT^A04|${{$.mrn}}-${{meta.row}}|P|2.5.1
        destinations:
          out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}
        """)
    engine.start().send(b"MRN;Name\r\n007;Jo\r\nshort\r\n009;Al\r\n")
    wait_until(lambda: sink.ids() == ["007-1", "009-3"])
    assert engine.journey("set aside")[0]["came_in"] == b"MRN;Name\r\nshort\r\n"
    with engine.connect() as sender:
        assert field(sender.send(b"007;Jo\r\n"), "MSA", 1) == "AR"


def test_a_channel_sends_json(engine, receiver):
    sink = receiver(lambda content, _: ack(b"MSH|^~\\&||||||||any", "AA"))
    engine.channel(f"""
        destinations:
          out:
            steps:
              - build: {{json: {{id: '${{MSH-10}}'}}}}
            mllp: {{connect: '127.0.0.1:{sink.port}'}}
        """)
    engine.start().send(b"MSH|^~\\&|||||||ADT|77|P|2.5\r")
    assert engine.journey("delivered")[0]["sent"] == b'{"id":"77"}'
