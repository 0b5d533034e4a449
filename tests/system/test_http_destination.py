"""The HTTP destination: requests, statuses and redirects."""
import gzip
import json
from urllib.parse import unquote

import pytest

from harness import levity
from peers import field, message, unused_port, wait_until
from sites import Process, in_turn


def start(engine, url, options="", rest="", **arguments):
    engine.channel(f"destinations: {{out: {{http: {{url: '{url}', {options}}}, {rest}}}}}")
    return engine.start(**arguments)


def patient(mrn, control_id="1"):
    return message(control_id, f"PID|1||{mrn}||Example^Pat")


def test_a_result_is_posted_as_json_on_one_connection(engine, site):
    portal = site(in_turn((201, {"id": 7})))
    start(engine, portal.url + "/patients/${PID-3.1}/results", rest="steps: [build: {json: {name: '${PID-5.1}'}}]")

    engine.send(patient("41"), patient("42"))

    first, second = portal.wait_for(2)
    assert (first.method, first.target, second.target) == ("POST", "/patients/41/results", "/patients/42/results")
    assert (first.headers["Content-Type"], json.loads(first.body)) == ("application/json", {"name": "Example"})
    assert first.headers["Idempotency-Key"] != second.headers["Idempotency-Key"]
    assert len(portal.connections) == 1
    assert [(row["code"], row["reply"]) for row in engine.journey("delivered", 2)] == [("201", b'{"id": 7}')] * 2


@pytest.mark.parametrize("options, method, content_type", [
    ("", "POST", "application/hl7-v2"),
    ("method: PUT, headers: {content-type: text/plain}", "PUT", "text/plain"),
    ("method: GET", "GET", None),
    ("method: HEAD", "HEAD", None),
])
def test_the_method_decides_the_body_and_a_configured_type_is_unchanged(engine, site, options, method, content_type):
    server = site(in_turn((200, b"fine")))
    content = message("1", "OBX|1|TX|||" + "x" * 2_000_000)

    start(engine, server.url, options).send(content)

    engine.journey("delivered")
    (request,) = server.requests
    assert (request.method, request.headers.get_all("Content-Type")) == (method, content_type and [content_type])
    assert request.body == (content if content_type else b"") and "Expect" not in request.headers


def test_message_text_stays_text_in_the_url_and_headers(engine, site):
    server = site()
    start(engine, server.url + "/${env.BASE}/${PID-3}?q=${PID-3}", "headers: {X-Patient: 'is ${PID-3}', X-None: ''}",
          env={"BASE": "fhir/r4"})

    engine.send(patient("../a b?c#d%\\T\\é\\.br\\X-More: 1"))

    (request,) = server.wait_for(1)
    text = "../a b?c#d%&é\nX-More: 1"
    assert [unquote(part) for part in request.target.split("?")[0].split("/")] == ["", "fhir", "r4", text]
    assert request.query == {"q": text}
    assert request.headers["X-Patient"].encode("latin-1").decode() == "is " + text.replace("\n", "%0A")
    assert "X-More" not in request.headers and request.headers["X-None"] == ""


def test_a_message_that_would_name_another_resource_is_set_aside(engine, site):
    server = site()
    start(engine, server.url + "/patients/${PID-3}/results", rest="tries: 1")

    engine.send(patient(".."), patient(""), patient("42"))

    engine.journey("delivered")
    assert [row["code"] for row in engine.journey("set aside", 2)] == ["invalid"] * 2
    assert [request.target for request in server.requests] == ["/patients/42/results"]


def test_passing_trouble_is_waited_out_under_one_key(engine, site):
    for_a_while = [408, 429, 500, 503, None]
    server = site(in_turn(*for_a_while, 200))

    start(engine, server.url + "/${PID-3}", "idempotency_key: {header: X-Once}", "tries: 1").send(patient("SECRET"))

    engine.journey("delivered")
    assert len(server.requests) == len(for_a_while) + 1
    assert len({request.headers["X-Once"] for request in server.requests} - {None}) == 1
    assert "waiting: message 1: the server answered 503" in engine.log and "SECRET" not in engine.log


def test_two_destinations_give_one_message_different_keys(engine, site):
    server = site()
    engine.channel(f"destinations: {{a: {{http: '{server.url}'}}, b: {{http: '{server.url}'}}, "
                   f"c: {{http: {{url: '{server.url}', idempotency_key: false}}}}}}")

    engine.start().send(message("1"))

    keys = {request.headers["Idempotency-Key"] for request in server.wait_for(3)}
    assert len(keys) == 3 and None in keys


def test_a_bad_request_is_set_aside_at_once_with_the_servers_words(engine, site):
    server = site(in_turn((422, b"no such ward: 4\xe9"), 200))

    start(engine, server.url).send(message("1"), message("2"))

    engine.journey("delivered")
    (row,) = engine.journey("set aside")
    assert (row["message"], row["attempts"], row["code"], row["detail"]) == (1, 1, "422", "no such ward: 4é")
    assert "ward" not in engine.log


def test_a_message_that_always_draws_500_does_not_hold_the_rest(engine, site):
    server = site(lambda request: 500 if request.target == "/1" else 200)

    start(engine, server.url + "/${MSH-10}", "error_patience: 100ms", "retry_delay: 10ms")
    engine.send(message("1"), message("2"))

    assert [row["message"] for row in engine.journey("delivered")] == [2]
    assert engine.journey("set aside")[0]["attempts"] > 3


def test_a_wrong_url_sets_five_aside_and_then_holds(engine, site):
    server = site(in_turn(404))

    start(engine, server.url).send(*(message(str(n)) for n in range(8)))

    wait_until(lambda: "seems sick" in engine.log)
    server.answer = in_turn(200)
    assert [row["message"] for row in engine.journey("delivered", 3)] == [6, 7, 8]


@pytest.mark.parametrize("status", [401, 403])
def test_denied_access_holds_the_lane_and_is_one_error(engine, site, status):
    server = site(in_turn(status, status, status, 200))

    start(engine, server.url, rest="tries: 1").send(message("1"))

    assert engine.journey("delivered")[0]["attempts"] == 4
    assert engine.log.count("nothing moves until") == 1


def test_rules_match_a_status_or_its_class(engine, site):
    server = site(in_turn((409, b"a duplicate"), 503))
    rules = "on_reply: [{code: 409, text: duplicate, action: accept}, {code: 5xx, action: set_aside}]"

    start(engine, server.url, rest=rules).send(message("1"), message("2"))

    assert [row["code"] for row in engine.journey("set aside") + engine.journey("delivered")] == ["503", "409"]


@pytest.mark.parametrize("headers", [
    {"Retry-After": "1"},
    {"Retry-After": "Sun, 06 Nov 1994 08:49:38 GMT", "Date": "Sun, 06 Nov 1994 08:49:37 GMT"},
])
def test_the_next_try_is_not_before_retry_after(engine, site, headers):
    server = site(in_turn((429, b"", headers), 200))

    start(engine, server.url).send(message("1"))

    first, second = server.wait_for(2)
    assert second.time - first.time >= 1


def test_a_kept_connection_that_was_closed_costs_no_try(engine, site):
    server = site(in_turn(200, None, 200))

    start(engine, server.url).send(message("1"), message("2"))

    assert [row["attempts"] for row in engine.journey("delivered", 2)] == [1, 1]
    assert server.requests[1].body == server.requests[2].body == message("2")


def test_a_server_that_never_answers_is_given_up_on(engine, site):
    server = site(lambda request: request.hang())

    start(engine, server.url, "timeout: 300ms").send(message("1"))

    wait_until(lambda: "no whole response came in time" in engine.log)
    server.answer = in_turn(200)
    engine.journey("delivered")


def test_stopping_ends_a_wait_for_a_response(engine, site):
    server = site(lambda request: request.hang())
    engine.write("levity.yaml", "stop_timeout: 100ms")
    start(engine, server.url, "timeout: 1h").send(message("1"))
    server.wait_for(1)

    engine.stop()

    assert len(engine.journey("waiting")) == 1


def test_a_success_counts_even_if_its_body_is_huge_or_cut_short(engine, site):
    huge = (200, gzip.compress(bytes(20_000_000), 1), {"Content-Encoding": "gzip"})
    server = site(in_turn(huge, lambda request: request.begin() or request.chunk(b"half")))

    start(engine, server.url, "max_response: 1KiB").send(message("1"), message("2"))

    assert [(row["attempts"], row["reply"] or b"") for row in engine.journey("delivered", 2)] == [(1, b"")] * 2


def test_a_redirect_that_keeps_the_method_is_followed_on_the_same_host(engine, site):
    server = site(in_turn((307, b"moved", {"Location": "../new place"}), 200))

    start(engine, server.url + "/a/old", "auth: {token: abc}").send(message("1"))

    second = server.wait_for(2)[1]
    assert (second.method, second.target, second.body) == ("POST", "/new%20place", message("1"))
    assert second.headers["Authorization"] == "Bearer abc"


def test_other_redirects_are_refusals(engine, site, tmp_path):
    other = site()
    (tmp_path / "note").write_text("local")
    places = [(302, "/login"), (303, "/done"), (307, other.url), (308, f"file://{tmp_path}/note"), (307, "/round")]
    server = site(in_turn(*((status, b"", {"Location": place}) for status, place in places)))

    start(engine, server.url).send(*(message(str(n)) for n in range(len(places))))

    assert [int(row["code"]) for row in engine.journey("set aside", len(places))] == [status for status, _ in places]
    assert {request.method for request in server.requests} == {"POST"} and other.requests == []


def test_another_host_gets_the_message_only_if_allowed_and_nothing_else(engine, site):
    other = site()
    server = site(in_turn((307, b"", {"Location": other.url})))

    start(engine, server.url, "redirects: any_host, auth: {user: a, password: b}, headers: {X-Api-Key: k}")
    engine.send(message("1"))

    (request,) = other.wait_for(1)
    assert request.body == message("1")
    assert not {"Authorization", "X-Api-Key"} & set(request.headers)


def test_a_response_goes_on_to_another_channel_with_its_headers(engine, site):
    server, audit = site(in_turn((201, {"id": 7}, {"Content-Type": "application/fhir+json", "Location": "/7"}))), site()
    engine.write("channels/audit.yaml",
                 f"source: {{channel: }}\nformat: json\ndestinations: {{a: {{http: '{audit.url}'}}}}")
    steps = "[build: {json: {id: '${$.id}', at: '${meta.header.location}', code: '${meta.code}'}}]"

    start(engine, server.url, rest=f"response: {{channel: audit, steps: {steps}}}").send(message("1"))

    assert json.loads(audit.wait_for(1)[0].body) == {"id": 7, "at": "/7", "code": "201"}


def test_a_request_is_answered_from_the_response_and_never_sent_late(engine, site):
    found = 200, {"name": "Pat"}, {"Content-Type": "application/json"}
    server = site(in_turn(503, lambda request: request.hang(), found))
    engine.channel(f"""
        destinations: {{out: {{http: {{url: '{server.url}/${{MSH-10}}', method: GET}}}}}}
        reply:
          from: out
          timeout: 2s
          steps:
            - build:
                hl7: |
                  MSH|^~\\&|||||||RSP^K22|1|P|2.5.1
                  MSA|AA|3
                  PID|1||||${{$.name}}
        """)

    with engine.start().connect() as client:
        answers = [client.send(message(n)) for n in "123"]

    assert [field(answer, "MSA", 1) == "AA" for answer in answers] == [False, False, True]
    assert field(answers[2], "PID", 5) == "Pat"
    assert [request.target for request in server.requests] == ["/1", "/2", "/3"]


def test_a_request_is_not_sent_again_when_its_kept_connection_ends(engine, site):
    answer = 200, message("A", "MSA|AA|1"), {"Content-Type": "application/hl7-v2"}
    server = site(in_turn(answer, None, answer))
    engine.channel(f"reply: {{from: out}}\ndestinations: {{out: {{http: '{server.url}/${{MSH-10}}'}}}}")

    with engine.start().connect() as client:
        answers = [client.send(message(n)) for n in "123"]

    assert [request.target for request in server.requests] == ["/1", "/2", "/3"]
    assert [field(answer, "MSA", 1) for answer in answers] == ["AA", "AR", "AA"]
    assert b"the connection ended before the response did" in answers[1]


def test_a_server_that_is_down_is_named_as_the_cause(engine):
    start(engine, f"http://127.0.0.1:{unused_port()}").send(message("1"))

    assert wait_until(lambda: "waiting: message 1: cannot connect: Connection refused" in engine.log)


@pytest.mark.parametrize("victim", ["server", "engine"])
def test_nothing_is_lost_when_one_side_is_killed_under_load(engine, tmp_path, victim):
    count, kills = 150, (30, 80)
    with Process(tmp_path, 0) as server:
        start(engine, server.url + "/${MSH-10}", rest="start: paused").send(*map(message, range(count)))
        engine.stop()
        start(engine, server.url + "/${MSH-10}")
        for reached in kills:
            wait_until(lambda: len(server.posted()) >= reached)
            if victim == "server":
                server.restart()
            else:
                engine.kill()
                engine.start()
        engine.journey("delivered", count)

        distinct = list(dict.fromkeys(server.posted()))
        assert [target for target, _ in distinct] == [f"/{n}" for n in range(count)]
        assert len(server.posted()) <= count + len(kills)


def test_send_posts_a_file_and_prints_the_response(site, tmp_path):
    server = site(in_turn((200, b"thanks"), (400, b"no")))
    (tmp_path / "a.json").write_text('{"a": 1}')

    assert levity("send", server.url + "/in/", tmp_path / "a.json").out == "thanks\n"
    assert "answered 400" in levity("send", server.url + "/in/", tmp_path / "a.json", status=1).err
    assert (server.requests[0].target, server.requests[0].body) == ("/in/", b'{"a": 1}')
