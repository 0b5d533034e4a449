"""`levity test`: what passes, what fails, and what it says."""
import json
import random
import textwrap
from xml.etree import ElementTree

import pytest

from harness import levity

HEADER = "MSH|^~\\&|LAB||||20270102||ORU^R01|M1|P|2.5"
RESULT = f"{HEADER}\nPID|1||7||Okafor^Ada\nOBX|1|NM|NA||139\nOBX|2|NM|K||4.1\n"
OUT = "destinations: {out: {file: {path: 'out/${meta.id}'}}}\n"


@pytest.fixture
def run(engine):
    """Runs one test, given as its options, on a channel with the destination `out`. Returns what is printed."""
    def run_test(channel="", status=0, arguments=(), top=None, env=None, **test):
        channel = textwrap.dedent(channel)
        engine.channel(channel if "destinations" in channel else OUT + channel)
        content = {**(top or {}), "tests": [{"name": "it", "input": RESULT, **test}]}
        engine.write("channels/test.test.yaml", json.dumps(content, ensure_ascii=False))
        result = levity("test", ".", *arguments, status=status, cwd=engine.root, env=env)
        return result.out + result.err
    return run_test


def test_a_failure_names_the_line_the_message_and_each_field(engine):
    engine.channel(OUT + "steps: [split: OBX]")
    engine.write("result.hl7", RESULT)
    engine.write("channels/test.test.yaml", """\
        tests:
          - name: right
            input: {file: result.hl7}
            expect:
              out: {count: 2, fields: {PID-5.1: Okafor}}
          - name: wrong
            input: {file: result.hl7}
            expect:
              out:
                - delivered
                - fields:
                    PID-5.2: Ada
                    OBX-5: 4.10
                    OBX[*]-3: [NA, K]
        """)

    assert levity("test", ".", status=1, cwd=engine.root).out == textwrap.dedent("""\
        channels/test.test.yaml
          ok    right
          FAIL  wrong
                channels/test.test.yaml:13: out, message 2 of 2 (from result.hl7, line 1)
                  OBX-5
                    expected  "4.10"
                    got       "4.1"
                  OBX[*]-3
                    expected  ["NA", "K"]
                    got       ["K"]
        1 passed, 1 failed
        """)
    assert sorted(path.name for path in engine.root.iterdir()) == ["channels", "result.hl7"]


def test_fields_are_any_expression_and_null_is_not_empty(run):
    channel = "steps: [set: {PID-8: '${null}', var.side: left}]"
    fields = {"count(OBX[*])": 2, "var.side": "left", "${PID-5.2} ${PID-3}": "Ada 7", "PID-8": None, "PID-9": ""}
    run(channel, expect={"out": {"fields": fields}})
    assert "got       null" in run(channel, 1, expect={"out": {"fields": {"PID-8": ""}}})
    assert "cannot be read: not a number" in run("", 1, expect={"out": {"fields": {"number(PID-5)": ""}}})


def test_statuses_must_account_for_every_delivery_and_failure(run):
    channel = "format: csv\nsteps: [{name: even, filter: 'number($.n) % 2 == 0'}]"
    rows = "n\n2\n3\nx\n4\n"
    run(channel, input=rows, expect={"out": ["delivered", {"status": "failed", "cause": "not a number"}, "delivered"]})
    run(channel, input="n\n3\n", expect={"out": {"count": 0}, "channel": {"status": "filtered", "cause": "even"}})

    shown = run(channel, 1, input=rows, expect={"out": {"count": 2}})

    assert "got       1 delivered, then 1 filtered, then 1 failed, then 1 delivered" in shown
    assert 'input 1, line 4: failed: channels/test.yaml:4: filter "even": not a number' in shown
    assert 'a cause with "odd"' in run(channel, 1, input="n\nx", expect={"out": {"status": "failed", "cause": "odd"}})


def test_a_channel_without_destinations_and_an_input_that_cannot_be_read(run):
    run("destinations:\nsteps: [set: {PID-8: F}]", expect={"channel": {"fields": {"PID-8": "F"}}})
    run(input="hello", expect={"out": {"status": "failed", "cause": "not HL7"}})


def test_a_failure_at_another_destination_is_not_passed_over(run):
    channel = """
        destinations:
          out: {file: {path: '${meta.id}'}}
          off: {enabled: false, file: {path: '${meta.id}'}}
          lanes: {order_by: required(PID-18), mllp: {connect: '127.0.0.1:6662'}}
        """
    assert "lanes, where no failure is expected" in run(channel, 1, expect={"out": "delivered"})
    assert "`enabled: false`" in run(channel, 1, expect={"off": "delivered", "lanes": "failed"})
    run(channel, expect={"off": {"count": 0}, "lanes": {"status": "failed", "cause": "order_by"}})


@pytest.mark.parametrize("channel, given, expected, shown", [
    ("", RESULT, RESULT.replace("Ada", "Eve"), "PID-5.2  # Patient Name"),
    ("", RESULT, RESULT.replace("Ada", "Ada||"), "line 2 differs"),
    ("", RESULT, RESULT + "NTE\n", "got       no such line"),
    ("", f"{HEADER}\nPID|1\nPV1|1", f"{HEADER}\nPV1|1\nPID|1", "line 2 differs"),
    ("", f"{HEADER}\nNTE|{'x' * 500}a", f"{HEADER}\nNTE|{'x' * 500}b", 'xxxa"'),
    ("", RESULT, "{}", "cannot be compared as hl7"),
    ("format: json", '{"a": 1}', '{"a": "1"}', "$.a\n"),
    ("format: json", '{"a": 1, "b": []}', '{"a": 1}', "the text differs"),
    ("format: json", '{"a": 1, "b": 2}', '{"b": 2, "a": 1}', "the text differs"),
    ("format: csv", "a,b\n1,2\n", "a;b\n1;2\n", "line 1 differs"),
    ("format: bytes", "a\n", "a", "got       a\\n"),
])
def test_any_difference_in_an_output_shows(run, channel, given, expected, shown):
    run(channel, input=given, expect={"out": {"output": given}})
    assert shown in run(channel, 1, input=given, expect={"out": {"output": expected}})


def test_ignored_paths_are_left_out_on_both_sides(run):
    other = RESULT.replace("M1", "M2").replace("139", "").replace("Ada", "Ada|||F") + "NTE|1\n"
    run(expect={"out": {"output": other, "ignore": ["MSH-10", "OBX-5", "PID-8", "NTE"]}})
    assert "line 3" in run("", 1, expect={"out": {"output": RESULT.replace("139", "139|"), "ignore": "PID-8"}})
    assert "NTE-1" in run("", 1, expect={"out": {"output": RESULT + "NTE|1\n", "ignore": "OBX"}})
    run("format: json", input='{"id":1,"a":[2]}', expect={"out": {"output": '{\n "a": [ 2 ]\n}', "ignore": "$.id"}})


def test_an_output_is_read_with_the_options_that_wrote_it(run, engine):
    fixed = "format: csv\nsteps: [convert: {to: {fixed: {columns: [{name: b, width: 3}, {name: a, width: 2}]}}}]"
    assert "$.b\n" in run(fixed, 1, input="a,b\n1,2", expect={"out": {"output": "9  1 "}})

    excel = "format: json\nsteps: [convert: {to: {csv: {line_end: crlf, byte_order_mark: true}}}]"
    rows = '{"a":1}\n{"a":2}'
    run(excel, input=rows, expect={"out": {"count": 2, "output": "a\n1\n2\n"}})
    assert "it holds 1 message" in run(excel, 1, input=rows, expect={"out": {"count": 2, "output": "a\n1\n"}})
    engine.write("unix.csv", "a\n1\n")
    assert "\\xEF\\xBB\\xBFa\\r" in run(excel, 1, input='{"a":1}', expect={"out": {"output": {"file": "unix.csv"}}})


def test_text_is_turned_into_the_channels_character_set(run):
    text = RESULT.replace("Okafor", "Müller")
    run("charset: 8859/1", input=text, expect={"out": {"output": text, "fields": {"PID-5.1": "Müller"}}})
    declared = {"text": text.replace("2.5", "2.5||||||8859/1"), "charset": "8859/1"}
    run(input=declared, expect={"out": {"output": declared, "fields": {"PID-5.1": "Müller"}}})


def test_the_clock_the_ids_and_meta_are_the_tests(run):
    channel = "steps: [set: {MSH-7: '${now()}', MSH-10: '${control_id()}'}]"
    run(channel, env={"TZ": "Asia/Tokyo"}, expect={"out": {"fields": {"MSH-7": "20250101120000+0000", "meta.id": 1}}})
    run(channel, top={"time_zone": "Europe/Oslo"}, now="2027-07-01T08:00:00", id=41,
        input=[RESULT, {"text": RESULT, "after": "90m", "meta": {"peer": "lab:1", "file": "a.hl7"}}],
        expect={"out": [{"fields": {"MSH-7": "20270701080000+0200", "meta.id": 41, "meta.peer": ""}},
                        {"fields": {"MSH-7": "20270701093000+0200", "meta.peer": "lab:1", "meta.file": "a.hl7"}}]})

    shown = [run(channel, 1, id=first, expect={"out": {"fields": {"MSH-10": ""}}}) for first in (1, 1, 2)]
    assert shown[0] == shown[1] != shown[2]


def test_variables_and_secrets_are_the_tests(run, engine):
    engine.write("secrets/token", "the real one")
    channel = """steps: [set: {MSH-4: '${env.SITE}', MSH-8: '${secret("token")}'}]"""
    expect = {"out": {"fields": {"MSH-4": "A", "MSH-8": "B"}}}

    run(channel, top={"env": {"SITE": "A"}, "secrets": {"token": "B"}}, env={"SITE": "real"}, expect=expect)

    shown = run(channel, 1, expect=expect)
    assert "under `env:`" in shown and "under `secrets:`" in shown and "the real one" not in shown


MOCKED = """
    steps:
      - {name: once, dedupe: '${MSH-10}'}
      - each:
          of: OBX
          steps: [use: codes]
    """


@pytest.fixture
def mocked(run, engine):
    engine.write("codes.csv", "local,loinc\nNA,2951-2\nK,2823-3\n")
    engine.write("steps/codes.yaml", "- {name: codes, map: {field: OBX-3, table: codes.csv, from: local, to: loinc}}")
    return lambda status=0, **test: run(MOCKED, status, **test)


def test_a_mock_runs_in_place_of_its_step(mocked):
    mocked(expect={"out": {"fields": {"OBX[*]-3": ["2951-2", "2823-3"]}}})
    mocked(mock=[{"step": "codes", "when": "OBX-3 == 'K'", "set": {"OBX-3": "x${OBX-1}", "var.hit": "yes"}},
                 {"step": "codes"}],
           expect={"out": {"fields": {"OBX[*]-3": ["NA", "x2"], "var.hit": "yes"}}})
    mocked(mock={"step": "codes", "fail": "gone"}, expect={"out": {"status": "failed", "cause": 'map "codes": gone'}})


def test_dedupe_remembers_within_a_test_unless_it_is_mocked(mocked):
    mocked(input=[RESULT, RESULT], expect={"out": ["delivered", "filtered"]})
    mocked(input=[RESULT, RESULT], mock={"step": "once"}, expect={"out": {"count": 2}})
    mocked(mock={"step": "once", "drop": True}, expect={"out": "filtered"})


def test_a_message_that_no_mock_is_for_fails_the_test(mocked):
    assert "none of its mocks" in mocked(1, mock={"step": "codes", "when": "false"}, expect={"out": "failed"})
    assert "inside `each`" in mocked(1, mock={"step": "codes", "drop": True}, expect={"out": "filtered"})


@pytest.mark.parametrize("test, error", [
    ("input: x", "2:5: error: `expect` is missing"),
    ("input: x, expect: {}", "2:25: error: this test expects nothing"),
    ("input: x, expect: {out: {}}", "2:39: error: this expects nothing"),
    ("input: x, expect: {out: []}", "2:39: error: this list is empty"),
    ("input: x, expect: {out: {fields: {}}}", "2:48: error: expected lines of `expression: value`"),
    ("input: x, expect: {otu: failed}", "2:34: error: the channel has no destination `otu`"),
    ("input: x, expect: {out: {feilds: 1}}", "2:40: error: unknown key `feilds`"),
    ("input: x, expect: {out: sent}", "2:39: error: not one of its choices"),
    ("input: x, expect: {out: {cause: x}}", "2:40: error: `cause` needs"),
    ("input: x, expect: {out: {output: x, count: 0}}", "2:40: error: `output` needs"),
    ("input: x, expect: {out: {ignore: PID}}", "2:40: error: `ignore` needs"),
    ("input: x, expect: {out: {fields: {uper(PID): x}}}", "2:49: error: unknown function"),
    ("input: {file: gone}, expect: {out: failed}", "2:29: error: cannot read"),
    ("input: channels/test.yaml, expect: {out: failed}", "2:22: error: this is the name of a file"),
    ("now: noon, input: x, expect: {out: failed}", "2:15: error: expected a time"),
    ("mock: {step: a}, input: x, expect: {out: failed}", "2:22: error: the channel has no step named `a`"),
])
def test_a_mistake_in_a_test_is_an_error_with_its_place(engine, test, error):
    engine.channel(OUT)
    engine.write("channels/test.test.yaml", f"tests:\n  - {{name: a, {test}}}\n")

    for command in ("test", "check"):
        assert f"channels/test.test.yaml:{error}" in levity(command, engine.root, status=1).err


def test_tests_are_found_by_folder_channel_file_and_name(engine):
    def ran(*arguments):
        return [json.loads(line)["name"] for line in levity("test", *arguments, "--json").out.splitlines()]
    first = engine.channel(name="a")
    engine.channel(name="a.b")
    assert "there are no tests" in levity("test", engine.root, status=1).err
    for name in ("a", "a.more", "a.b"):
        test = {"name": name, "input": "x", "expect": {"channel": "failed"}}
        last = engine.write(f"channels/{name}.test.yaml", json.dumps({"tests": [test]}))

    assert ran(engine.root) == ["a.b", "a.more", "a"]
    assert ran(first) == ["a.more", "a"]
    assert ran(last) == ["a.b"]
    assert ran(engine.root, "--filter", "MORE") == ["a.more"]
    assert "no test has" in levity("test", engine.root, "--filter", "z", status=1).err
    assert levity("check", engine.root).out.endswith(": 2 channels, 3 tests, no errors\n")
    assert "holds tests" in levity("try", last, "-", status=1).err


def test_a_file_with_errors_fails_the_run_and_hides_no_other(run, engine, tmp_path):
    engine.write("channels/gone.test.yaml", "tests: []")

    shown = run("", 1, ["--junit", tmp_path / "report.xml"], expect={"out": "delivered"})

    assert "1 passed, 0 failed, 1 file with errors" in shown
    report = ElementTree.parse(tmp_path / "report.xml").getroot()
    assert report.attrib == {"tests": "2", "failures": "0", "errors": "1"}
    assert "there is no channel for these tests" in report.find(".//error").text


def test_any_changed_byte_fails_and_the_reports_stay_well_formed(engine, tmp_path):
    chance = random.Random(7)
    pieces = [bytes([byte]) for byte in range(256)] + [text.encode() for text in ("]]>", "é", "\uFFFE", "\uFFFF")] * 20
    engine.channel(OUT + "format: bytes")
    tests = []
    for number in range(60):
        content = bytearray(b"".join(chance.choices(pieces, k=chance.randrange(1, 200))))
        (engine.root / f"{number}.same").write_bytes(content)
        content[chance.randrange(len(content))] ^= chance.randrange(1, 256)
        (engine.root / f"{number}.other").write_bytes(content)
        tests += [{"name": f"<{number}> & \"\x01{kind}", "input": {"file": f"{number}.same"},
                   "expect": {"out": {"output": {"file": f"{number}.{kind}"}}}} for kind in ("same", "other")]
    engine.write("channels/test.test.yaml", json.dumps({"tests": tests}))

    result = levity("test", engine.root, "--json", "--junit", tmp_path / "report.xml", status=1)

    results = [json.loads(line) for line in result.stdout.splitlines()]
    assert [each["status"] for each in results] == ["passed", "failed"] * 60
    cases = ElementTree.parse(tmp_path / "report.xml").findall(".//testcase")
    assert [(case.get("name"), case.findtext("failure", "")) for case in cases] == [
        (each["name"], each["detail"]) for each in results]


def test_a_row_that_only_its_file_shows_to_be_bad_fails_alone(run):
    run("format: csv", input="name,amount\nAda,1\nEve,2\nTotal,3\n", expect={"out": [{"count": 2}, "failed"]})
