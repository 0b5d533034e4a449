"""What the HTTP source makes of a body, and what it says of it."""
import pytest

from http_clients import contents, http_channel, send, stored
from peers import field, message, wait_until

NAME = "Zoë"
AS_TEXT = """
steps: [{build: {text: '${%s}'}}]
destinations: {out: {file: {path: 'out/${meta.id}'}}}"""


def hl7(charset=""):
    return message("1", f"PID|{NAME}", rest=f"P|2.5.1||||||{charset}").decode()


@pytest.mark.parametrize("format, good, expected, bad, cause", [
    ("json", b'{"a":1}\n{"a":2}\n', [b'{"a":1}\n', b'{"a":2}\n'],
     b'{"a":1}\n{"a":x}\n', "message 2, which starts in line 2"),
    ("json", b'[{"a":1.10},{"a":2}]', [b'{"a":1.10}', b'{"a":2}'], b'[{"a":1},{"a":2}', "never closed"),
    ("json", b' {"a":1}\n\n', [b' {"a":1}\n\n'], b'{\n"a": tru\n}', "line 2"),
    ("csv", b"a,b\n1,2\n3,4\n", [b"a,b\n1,2\n", b"a,b\n3,4\n"], b"a,b\n1,2\n3,4,5\n6,7\n", "starts in line 3"),
    ("xml", b"<a/>", [b"<a/>"], b"<a>\n</b>", "line 2"),
    ("hl7", message("1") + message("2"), [message("1"), message("2")],
     b"BHS|^~\\&\r" + message("1") + b"BTS|2\r", "BTS-1 counts 2"),
    ("text", b"a\x1c", [b"a\x1c"], b"", "no body"),
], ids=["lines", "array", "document", "csv", "xml", "hl7", "text"])
def test_a_body_is_stored_as_all_its_messages_or_else_kept_as_rejected(engine, format, good, expected, bad, cause):
    http_channel(engine, rest=f"format: {format}")
    engine.start()

    refused = send(engine, bad)
    taken = send(engine, good, "Accept: application/json")

    assert refused.status == 400 and cause in refused.json["error"]
    assert taken.json == {"ids": list(range(2, 2 + len(expected)))}
    assert contents(engine, 1 + len(expected)) == [bad, *expected]
    assert [row["message"] for row in engine.journey("rejected")] == [int(refused.headers["Levity-Message-Id"])]


def test_an_empty_list_is_taken_and_too_long_a_list_is_not(engine):
    http_channel(engine)
    engine.start()
    assert send(engine, b"[]").json == {"ids": []}
    assert send(engine, b" \n").status == 400
    assert send(engine, b"{}" * 100_001).status == 413
    assert send(engine, b"{}" * 5000, "A: " + "b" * 30_000).status == 413
    assert len(stored(engine, 4)) == 4


def test_a_line_that_is_passed_over_is_logged(engine):
    http_channel(engine, rest="format: csv")
    assert send(engine.start(), b"a,b\n1,2\na,b\n3,4\n").json == {"ids": [1, 2]}
    assert "line 3 repeats the header" in engine.log


def test_hl7_gets_its_ack_whatever_its_header_asks_for(engine):
    http_channel(engine, rest="format: hl7")
    reply = send(engine.start(), message("M1", rest="P|2.5.1|||NE|NE"), "Accept: */*")

    assert (reply.status, field(reply.body, "MSA", 1), field(reply.body, "MSA", 2)) == (200, "AA", "M1")
    assert reply.headers["Content-Type"] == "application/hl7-v2; charset=utf-8"


@pytest.mark.parametrize("channel, path, bodies", [
    ("format: json", "$.a", [(f'{{"a":"{NAME}"}}', each) for each in ("utf-8", "ISO-8859-1", "utf-16", "utf-16be")]),
    ("format: {csv: {charset: windows-1252}}", "$.a", [(f"a,b\n{NAME},1\n", each) for each in ("utf-8", "cp850")]),
    ("format: hl7", "PID-1", [(hl7(), "latin1"), (hl7("8859/1"), "utf-8"), (hl7("8859/1"), "utf-16le")]),
    ("format: xml", 'xpath("/a")', [(f"<a>{NAME}</a>", "latin1"), (f"<a>{NAME}</a>", "utf-16le"),
                                    (f'<?xml version="1.0" encoding="ISO-8859-1"?><a>{NAME}</a>', "utf-8")]),
], ids=["json", "csv", "hl7", "xml"])
def test_a_body_is_read_in_the_character_set_that_its_request_names(engine, channel, path, bodies):
    http_channel(engine, rest=channel + AS_TEXT % path)
    engine.start()
    for text, charset in bodies:
        reply = send(engine, text.encode(charset), f'Content-Type: text/plain; Charset="{charset}"')
        assert reply.status == 200, reply.body
        output = engine.root / "out" / reply.headers["Levity-Message-Id"]
        wait_until(output.exists)
        assert output.read_text() == NAME, charset


def test_a_body_keeps_its_bytes_if_they_are_read_rightly_and_is_refused_if_they_cannot_be(engine):
    http_channel(engine, rest="format: hl7")
    engine.start()
    latin = hl7("8859/1").encode("latin1")

    assert send(engine, latin, "Content-Type: a/b; charset=ISO-8859-1").status == 200
    assert contents(engine, 1) == [latin]
    assert "the bytes are not that" in send(engine, latin, "Content-Type: a/b; charset=utf-8").json["error"]
    assert "lacks" in send(engine, hl7("8859/5").encode(), "Content-Type: a/b; charset=utf-8").json["error"]
    assert send(engine, latin, "Content-Type: a/b; charset=klingon").status == 415


@pytest.mark.parametrize("format, bodies", [
    ("json", [f'{{"a":"{NAME}"}}'.encode()]),
    ("csv\ndefault_charset: windows-1252", ["a,b\nO’Neil,5€\n".encode("cp1252")]),
    ("hl7", [hl7().encode(), hl7("UNICODE UTF-8").encode(), (hl7("8859/15") + "NTE|5€\r").encode("iso8859-15")]),
    ("xml", [f'<?xml version="1.0" encoding="{each}"?><a>5€</a>'.encode(each) for each in ("UTF-8", "ISO-8859-15")]),
], ids=["json", "csv", "hl7", "xml"])
def test_a_client_that_says_latin_1_whatever_it_sends_garbles_nothing(engine, format, bodies):
    http_channel(engine, rest=f"format: {format}")
    engine.start()
    for body in bodies:
        assert send(engine, body, "Content-Type: text/plain; charset=ISO-8859-1").status == 200
    assert contents(engine, len(bodies)) == bodies


def test_latin_1_is_read_as_windows_1252_and_an_ack_has_the_clients_name_for_it(engine):
    http_channel(engine, rest="format: hl7")
    text = hl7().replace("NORTH", "St Zoë’s")
    reply = send(engine.start(), text.encode("cp1252"), "Content-Type: text/plain; charset=ISO-8859-1")

    assert contents(engine, 1) == [text.encode()]
    assert reply.headers.get_content_charset() == "iso-8859-1"


@pytest.mark.parametrize("format", [
    "json", "hl7", "xml", "csv", "text", "bytes", "{fixed: {columns: [{name: a, width: 2}]}}"])
def test_a_get_is_a_message_with_nothing_in_it(engine, format):
    http_channel(engine, "methods: GET", f"format: {format}" + AS_TEXT % "meta.query.a")
    assert send(engine.start(), None, line="GET /?a=b HTTP/1.1").json == {"ids": [1]}
    engine.journey("delivered")
    assert (engine.root / "out/1").read_text() == "b"


def test_a_reply_can_wait_for_the_steps(engine):
    http_channel(engine, "ack_after: steps", """
        format: json
        steps: [{validate: {rules: [{field: $.mrn, required: true}]}}]""")
    engine.start()

    assert send(engine, b'{"mrn": 1}').status == 200
    invalid = send(engine, b"{}")
    assert (invalid.status, invalid.json["ids"], invalid.json["findings"][0]["place"]) == (422, [2], "$.mrn")
    mixed = send(engine, b'[{"mrn": 1}, {}]')
    assert (mixed.status, [(each["id"], each["row"]) for each in mixed.json["failed"]]) == (207, [(4, 2)])
    assert send(engine, b"[{}, {}]").status == 422


def test_hl7_that_fails_the_steps_gets_ae(engine):
    http_channel(engine, "ack_after: steps", "format: hl7\nsteps: [{set: {PID-1: '${required(PID-30)}'}}]")
    reply = send(engine.start(), message("M1"))
    assert (reply.status, field(reply.body, "MSA", 1)) == (422, "AE")
