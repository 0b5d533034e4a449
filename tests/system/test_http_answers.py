"""The HTTP source of a channel with `reply:`."""
import pytest

from harness import levity
from http_clients import Client, curl, http_channel, request, send
from peers import ack, field, message, unused_port

LOOKUP = """
    steps:
      - filter: meta.param.mrn != "0"
      - set: {$.mrn: '${number(meta.param.mrn)}'}
    reply:
      status: ${default(meta.query.status, 200)}
      headers: {X-Echo: '${meta.query.echo}'}"""


def get(engine, target):
    return send(engine, None, line=f"GET {target} HTTP/1.1")


def ask_downstream(engine, port, reply=""):
    http_channel(engine, rest=f"""
        format: hl7
        reply: {{from: index, {reply}}}
        destinations: {{index: {{mllp: {{connect: '127.0.0.1:{port}'}}}}}}""")
    return send(engine.start(), message("Q1", kind="QBP^Q22"))


def test_a_get_is_answered_by_steps(engine):
    http_channel(engine, "path: '/patients/{mrn}', methods: [GET, HEAD]", LOOKUP)
    assert curl(f"http://127.0.0.1:{engine.start().port()}/patients/42") == (200, b'{"mrn":42}')

    created = get(engine, "/patients/7?status=201&echo=a%0D%0AX-Forged:+1")
    assert (created.status, created.json, created.headers["X-Echo"]) == (201, {"mrn": 7}, "a%0D%0AX-Forged: 1")
    assert get(engine, "/patients/0").status == 404
    assert get(engine, "/patients/x").status == 422
    with Client(engine.port()) as client:
        client.write(b"".join(request(None, line=f"{start} HTTP/1.1")
                              for start in ("HEAD /patients/1", "GET /patients/2?status=204", "GET /patients/3")))
        assert client.read(with_body=False).headers["Content-Length"] == "9"
        assert [client.read().status, client.read().json] == [204, {"mrn": 3}]


def test_a_wrong_status_never_passes_for_success(engine):
    for status in ("abc", "99", "2000", "''"):
        refused = levity("check", http_channel(engine, rest=f"format: json\nreply: {{status: {status}}}"), status=1)
        assert "from 200 to 599" in refused.err

    http_channel(engine, "methods: GET", "reply: {status: '${meta.query.status}'}")
    engine.start()
    for query in ("status=abc", "status=4O4", "status=40400", "status=100", ""):
        reply = get(engine, "/?" + query)
        assert reply.status == 422 and "reply.status is not a number" in reply.json["error"]


def test_a_request_is_one_message(engine):
    http_channel(engine, rest="format: json\nreply:")
    engine.start()
    assert send(engine, b'{"a": 1}').body == b'{"a": 1}'
    assert send(engine, b"").body == b"{}"
    assert "one message at a time" in send(engine, b"{}{}").json["error"]


@pytest.mark.parametrize("code, status", [("AA", 200), ("AE", 422)])
def test_a_query_gets_the_response_of_an_hl7_receiver(engine, receiver, code, status):
    reply = ask_downstream(engine, receiver(lambda content, peer: ack(content, code)).port)
    assert (reply.status, field(reply.body, "MSA", 1)) == (status, code)
    assert reply.headers["Content-Type"].startswith("application/hl7-v2")


def test_a_silent_destination_gives_504(engine, receiver):
    assert ask_downstream(engine, receiver(lambda content, peer: None).port, "timeout: 200ms").status == 504


def test_a_destination_that_is_down_gives_502_and_is_not_named(engine):
    reply = ask_downstream(engine, unused_port())
    assert reply.status == 502 and b"127.0.0.1" not in reply.body


def test_a_paused_channel_gives_503(engine):
    http_channel(engine, rest="format: json\nreply:\nstart: paused")
    reply = send(engine.start())
    assert (reply.status, reply.headers["Retry-After"]) == (503, "5")


def test_a_request_is_passed_on_to_another_http_server(engine):
    port = unused_port()
    http_channel(engine, "path: '/patients/{mrn}', methods: GET, auth: {token: inner}", LOOKUP, "inner", port)
    http_channel(engine, "path: '/{mrn}', methods: GET", f"""
        reply: {{from: index}}
        destinations:
          index:
            http:
              url: http://127.0.0.1:{port}/patients/${{meta.param.mrn}}
              method: GET
              headers: {{Authorization: 'Bearer ${{meta.query.as}}'}}""")
    engine.start()

    assert get(engine, "/42?as=inner").json == {"mrn": 42}
    assert get(engine, "/0?as=inner").status == 404
    assert get(engine, "/42?as=other").status == 502
