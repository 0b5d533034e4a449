import json
import re
import subprocess

import pytest

from harness import LEVITY, levity
from peers import ack, field, message, unused_port

TWO = (message("A", "PID|1||1~2||Ash^Ann|||\"\"", "NTE|1||one\\.br\\two")
       + message("B", "PID|1||3||Birch", kind="ORU^R01"))
LATIN = message("L").replace(b"Example", b"M\xfcller")
CHANNEL = """
    steps:
      - filter: MSH-9.1 == "ADT"
      - set:
          PID-5.1: ${upper(PID-5.1)}
          var.id: ${PID-3}
    destinations:
      plain: {mllp: {connect: 'nowhere.invalid:1'}}
      short:
        steps:
          - delete: NTE
        file: {path: 'out/${meta.id}'}
    """


@pytest.mark.parametrize("arguments, hint", [
    ([], "name a command"),
    (["chek"], "did you mean `check`?"),
    (["get", "PID-5"], "FILE is required"),
    (["get", "PID-5 = 1", "-"], "compare with `==`"),
    (["fields", "-", "--charset", "klingon"], "unknown character set"),
    (["send", "gopher://127.0.0.1:1", "-"], "expected a URL"),
    (["listen", "mllp://127.0.0.1"], "expected HOST:PORT"),
])
def test_wrong_usage_exits_with_2(arguments, hint):
    result = levity(*arguments, status=2)
    assert hint in result.err and result.out == ""


@pytest.mark.parametrize("expression, lines", [
    ("PID-5.1", ["Ash", "Birch"]),
    ("PID-3[*]", ['["1","2"]', '["3"]']),
    ("NTE-3", ["one\\ntwo", ""]),
    ("PID-8", ["null", ""]),
    ("${MSH-10}: ${count(PID-3[*])}", ["A: 2", "B: 1"]),
])
def test_get_prints_a_line_per_message(expression, lines):
    assert levity("get", expression, "-", stdin=TWO).out.split("\n")[:-1] == lines


def test_a_bad_message_or_file_is_named_and_the_rest_goes_on(tmp_path):
    (tmp_path / "in.hl7").write_bytes(LATIN + TWO)
    result = levity("get", "PID-5.1", "missing.hl7", "in.hl7", cwd=tmp_path, status=1)
    assert result.out == "Ash\nBirch\n"
    assert re.search("missing.hl7: error: .*No such file", result.err)
    assert re.search("in.hl7:1: error: PID-5 .*`charset:`", result.err)


def test_fields_lists_leaves():
    first, second = map(json.loads, levity("fields", "--json", "-", stdin=TWO).out.splitlines())
    assert first["PID[1]-3[2].1.1"] == "2" and first["PID[1]-8[1].1.1"] is None
    assert first["NTE[1]-3[1].1.1"] == "one\ntwo" and second["MSH[1]-9[1].2.1"] == "R01"


def test_fields_gives_the_names_of_the_messages_version():
    def names(version):
        content = message("1", "PID|||7||^Ann", "OBX||CE|||^Normal", "ZPD|x", rest="P|" + version)
        return [" ".join(line.split()) for line in levity("fields", "-", stdin=content).out.splitlines()][-6:]
    assert names("2.5") == ["PID[1]-3[1].1.1 7 # Patient Identifier List / ID Number",
                            "PID[1]-5[1].2.1 Ann # Patient Name / Given Name",
                            "# OBX: Observation/Result",
                            "OBX[1]-2[1].1.1 CE # Value Type",
                            "OBX[1]-5[1].2.1 Normal # Observation Value / Text",
                            "ZPD[1]-1[1].1.1 x"]
    assert names("2.2")[0].endswith("# Patient ID / ID")


def test_fields_names_what_it_cannot_decode():
    result = levity("fields", "-", stdin=LATIN, status=1)
    assert "Pat" in result.out and "PID[1]-5[1].1.1 cannot be decoded" in result.err
    assert "Müller" in levity("fields", "-", "--charset", "8859/1", stdin=LATIN).out


def test_message_text_cannot_steer_a_terminal():
    assert levity("get", "NTE-3", "-", stdin=message("A", "NTE|1||\\X1B\\[2J")).out == "\\x1B[2J\n"


def test_results_that_cannot_be_written_are_a_failure():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([LEVITY, "get", "MSH-10", "-"], input=TWO, stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1 and b"No space left" in result.stderr


def test_check_reports_faults_as_text_or_json(engine):
    path = engine.channel("steps:\n  - sett: {}\n")
    assert f"{path}:3:5: error: unknown key `sett`" in levity("check", engine.root, status=1).err
    assert json.loads(levity("check", path, "--json", status=1).out) == {
        "file": str(path), "line": 3, "column": 5, "severity": "error", "cause": "unknown key `sett`",
        "fix": "did you mean `set`?"}
    assert "unknown key" in levity("run", engine.root, status=1).err
    assert not (engine.root / "data").exists()


def test_a_channels_file_finds_its_configuration(engine):
    engine.write("environments/test.yaml", "SITE: NORTH")
    engine.write("steps/stamp.yaml", "- set: {MSH-6: '${env.SITE}'}")
    path = engine.channel("steps: [use: stamp]")
    assert "1 channel, no errors" in levity("check", path.name, "--env", "test", cwd=path.parent).out


def test_try_with_a_destination_prints_only_its_bytes_and_sends_nothing(engine):
    result = levity("try", engine.channel(CHANNEL), "-", "--destination", "short", stdin=TWO)
    assert result.stdout == message("A", "PID|1||1~2||ASH^Ann|||\"\"")
    assert "-:4: filtered by channels/test.yaml:4: filter" in result.err
    assert "PID-3 means the first of 2 repetitions" in result.err
    assert [path.name for path in engine.root.iterdir()] == ["channels"]
    assert "did you mean `short`?" in levity("try", engine.root, "-", "--destination", "shrt", status=2).err


def test_trace_shows_what_each_step_changed(engine):
    trace = levity("try", engine.channel(CHANNEL), "-", "--trace", stdin=TWO).err
    assert [line for line in trace.splitlines() if "warning" not in line] == [
        "-:1: channel test",
        "  channels/test.yaml:4: filter: no change",
        "  channels/test.yaml:5: set",
        '    PID-5.1: "Ash" -> "ASH"  # Patient Name / Family Name / Surname',
        '    var.id: empty -> "1"',
        "-:1: destination plain",
        "-:1: destination short",
        "  channels/test.yaml:12: delete",
        "    - NTE|1||one\\.br\\two  # Notes and Comments",
        "-:4: channel test",
        "  channels/test.yaml:4: filter: dropped the message",
    ]


def test_try_fails_for_a_step_that_fails(engine):
    path = engine.channel("steps: [map: {field: PID-5.1, values: {Birch: B}}]")
    result = levity("try", path, "-", stdin=TWO, status=1)
    assert re.search('-:1: error: channels/test.yaml:2: map: .*"Ash"', result.err) and "PID|1||3||B\n" in result.out


def test_send_prints_replies_and_fails_on_a_refusal(receiver):
    sink = receiver(lambda content, peer: ack(content, "AE" if field(content, "MSH", 10) == "A" else "AA", "No bed"))
    result = levity("send", f"mllp://127.0.0.1:{sink.port}", "-", stdin=TWO.replace(b"\r", b"\r\n"), status=1)
    assert b"".join(sink.messages) == TWO
    assert re.findall("MSA.*", result.out) == ["MSA|AE|A|No bed", "MSA|AA|B|No bed"]
    assert "-:1: error: the receiver answered AE: No bed" in result.err


def test_send_stops_at_a_receiver_that_is_down():
    result = levity("send", f"mllp://127.0.0.1:{unused_port()}", "-", stdin=TWO, status=1)
    assert result.err.count("Connection refused") == 1


def test_listen_prints_and_acknowledges():
    command = [LEVITY, "listen", "mllp://127.0.0.1:0", "--raw"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as listener:
        try:
            port = int(listener.stderr.readline().rpartition(b":")[2])
            replies = levity("send", f"mllp://127.0.0.1:{port}", "-", "--json", stdin=TWO).out
        finally:
            listener.terminate()
        assert listener.stdout.read() == TWO and listener.wait() == 0
    assert [json.loads(line)["code"] for line in replies.splitlines()] == ["AA", "AA"]
