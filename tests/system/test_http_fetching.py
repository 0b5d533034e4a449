"""The sources that call an HTTP server: `http_poll` and `http_stream`."""
import gzip
import json

import pytest

from peers import wait_until
from sites import Process, in_turn

NOON = "Sat, 02 Jan 2027 12:00:00 GMT"
EVENTS = {"Content-Type": "text/event-stream"}
UNFRAMED = {"Transfer-Encoding": None, "Connection": "close"}


def start(engine, kind, url, options="", rest=""):
    pace = "every: 20ms" if kind == "http_poll" else "reconnect_delay: 20ms"
    engine.write("channels/test.yaml", f"source: {{{kind}: {{url: '{url}', {pace}, {options}}}}}\n{rest}")
    return engine.start()


def stored(engine, count=0):
    """Waits until there are that many."""
    wait_until(lambda: engine.query("SELECT count(*) FROM message")[0][0] >= count, f"{count} messages")
    return engine.query("SELECT content, meta FROM message ORDER BY id")


def numbers(engine, count=0):
    return [json.loads(row["content"])["n"] for row in stored(engine, count)]


def settled(engine, server):
    """What is stored after some more polls. Stopping brings the store up to date."""
    server.wait_for(len(server.requests) + 3)
    engine.stop()
    return stored(engine)


def records(*values):
    return [{"n": n} for n in values]


def hang(request):
    request.hang()


@pytest.mark.parametrize("header, value, condition", [
    ("ETag", '"a"', "If-None-Match"),
    ("Last-Modified", "Sun, 06 Nov 1994 08:49:37 GMT", "If-Modified-Since"),
])
def test_an_unchanged_resource_is_not_taken_again_even_after_a_restart(engine, site, header, value, condition):
    server = site(lambda request: 304 if request.headers[condition] == value else (200, records(1, 2), {header: value}))
    start(engine, "http_poll", server.url, "auth: {token: abc}")
    stored(engine, 2)
    engine.kill()

    assert len(settled(engine.start(), server)) == 2
    last = server.requests[-1].headers
    assert (last[condition], last["Authorization"]) == (value, "Bearer abc")


def test_a_change_within_the_second_of_the_last_is_seen_and_nothing_comes_twice(engine, site):
    headers = {"Last-Modified": NOON, "Date": NOON}
    server = site(in_turn((200, records(1), headers), (200, records(1), headers), (200, records(2), headers)))

    start(engine, "http_poll", server.url)

    server.wait_for(3)
    settled(engine, server)
    assert numbers(engine) == [1, 2]
    assert not any("If-Modified-Since" in request.headers for request in server.requests)


def test_a_body_that_is_cut_short_gives_no_fragment_and_no_row_twice(engine, site):
    body = b"n,text\n" + b"".join(b"%d,complete\n" % n for n in range(5000))
    cut = body.index(b"4500,") + 8
    server = site(in_turn(lambda request: request.begin() or request.chunk(body[:cut]), (200, body), hang))

    start(engine, "http_poll", server.url, rest="format: csv")

    assert [row["content"] for row in stored(engine, 5000)] == [b"n,text\n%d,complete\n" % n for n in range(5000)]
    assert "the connection ended before the response did" in engine.log


def test_gzip_is_unpacked_and_gives_no_fragment_if_it_is_not_whole(engine, site):
    rows = [b"%d%s\n" % (n, b"0" * 500) for n in range(500)]
    packed = gzip.compress(b"n\n" + b"".join(rows[:400])) + gzip.compress(b"".join(rows[400:]))
    bodies = [(packed[:500], "gzip"), (b"n\nplain\n", "gzip"), (packed, "br"), (packed, "gzip")]
    server = site(in_turn(*((200, body, {"Content-Encoding": encoding}) for body, encoding in bodies), hang))

    start(engine, "http_poll", server.url, rest="format: csv")

    assert [row["content"] for row in stored(engine, len(rows))] == [b"n\n" + row for row in rows]
    assert "gzip is cut short" in engine.log and server.requests[0].headers["Accept-Encoding"] == "gzip"


def test_a_web_page_that_starts_with_blank_lines_gives_no_rows(engine, site):
    def sign_in(request):
        request.begin({"Content-Type": "text/html"})
        for part in (b"\r\n", b"<html>\n<p>Sign in</p>\n", b""):
            request.chunk(part)

    start(engine, "http_poll", site(in_turn(sign_in, (200, b"n\n1\n"), hang)).url, rest="format: csv")

    assert [row["content"] for row in stored(engine, 1)] == [b"n\n1\n"]


def test_a_last_row_with_no_end_is_fetched_again_if_the_response_has_no_length(engine, site):
    def unframed(body):
        return lambda request: request.begin(UNFRAMED) or request.write(body)
    server = site(in_turn(unframed(b"sodium\n13"), unframed(b"sodium\n139"), unframed(b"sodium\n139"), hang))

    start(engine, "http_poll", server.url, rest="format: csv")

    assert [row["content"].split() for row in stored(engine, 1)] == [[b"sodium", b"139"]]


def test_pages_follow_the_link_header_until_it_leads_back(engine, site):
    links = {"/a": '</z>; rel=last, <b>; title="x, y"; rel="next"', "/b": "</a>; rel=next"}
    server = site(in_turn(*[lambda request: (200, records(request.target), {"Link": links[request.target]})] * 2, hang))

    start(engine, "http_poll", server.url + "/a", "max_pages: 5")

    assert numbers(engine, 2) == ["/a", "/b"]


@pytest.mark.parametrize("kind, paging", [("Bundle", ""), ("Other", "next: '$.link[$.relation == \"next\"].url'")])
def test_bundles_are_paged_and_only_what_is_new_is_asked_for(engine, site, kind, paging):
    def bundle(n, *links):
        link = [{"relation": "self", "url": "/self"}] + [{"relation": "next", "url": url} for url in links]
        return 200, {"resourceType": kind, "n": n, "link": link}, {"Date": NOON}
    server = site(in_turn(lambda request: bundle(1, server.url + "/page2"), 503, bundle(2), hang))
    options = "since: {start: '2020-01-01T00:00:00+01:00', overlap: 1h}, " + paging
    start(engine, "http_poll", server.url + "/Observation?_lastUpdated=ge${meta.since}", options)
    server.wait_for(4)
    engine.kill()

    engine.start()

    first, second, again, later, restarted = server.wait_for(5)
    assert first.query == {"_lastUpdated": "ge2020-01-01T00:00:00+01:00"} and second.target == again.target == "/page2"
    assert later.query["_lastUpdated"].startswith("ge2027-01-02T10:59:") and restarted.target == later.target
    assert numbers(engine, 2) == [1, 2]


def test_bundles_in_xml_are_paged_too(engine, site):
    def bundle(relation):
        link = f'<link><relation value="{relation}"/><url value="/page2"/></link>'
        return 200, f'<Bundle xmlns="http://hl7.org/fhir">{link}</Bundle>'.encode()
    server = site(in_turn(bundle("next"), bundle("self"), hang))
    engine.write("channels/test.yaml", f"source: {{http_poll: {{url: '{server.url}', every: 1h}}}}\nformat: xml")

    engine.start()

    assert len(stored(engine, 2)) == 2 and server.requests[1].target == "/page2"


def test_a_poll_ends_at_max_pages_and_the_next_goes_on(engine, site):
    server = site(lambda request: (200, records(1), {"Link": f"</{len(server.requests)}>; rel=next"}))

    start(engine, "http_poll", server.url, "max_pages: 2")

    assert [request.target for request in server.wait_for(4)[:4]] == ["/", "/1", "/2", "/3"]
    assert "max_pages is reached" in engine.log


def test_a_page_that_has_expired_starts_the_poll_again(engine, site):
    server = site(in_turn((200, records(1), {"Link": "</2>; rel=next"}), 410, hang))

    start(engine, "http_poll", server.url)

    assert [request.target for request in server.wait_for(3)] == ["/", "/2", "/"]


def test_a_response_that_will_not_do_stores_nothing_and_moves_no_bookmark(engine, site):
    other = site()
    server = site(in_turn((200, records(7), {"Link": f"<{other.url}>; rel=next"}), (200, b'[{"n": 8}, {"n"'), 403,
                          (200, b"<html>Sign in</html>", {"Content-Type": "text/html"}), 204, (200, records(1)), hang))

    start(engine, "http_poll", server.url + "/?after=${meta.since}", "since: {start: 0, cursor: $.n}")

    assert [request.query["after"] for request in server.wait_for(7)] == ["0"] * 6 + ["1"]
    assert numbers(engine, 1) == [1] and other.requests == []
    for cause in ("link to the next page", "the poll fails: line 1", "403, so access is denied", "a web page"):
        assert cause in engine.log


def test_events_are_stored_as_they_come_with_their_type_and_id(engine, site):
    def stream(request):
        request.begin(EVENTS)
        request.chunk(b': hello\r\nevent: alarm\r\nid: 7\r\ndata: {"n":\r\ndata: 1}\r\n\r\ndata: {"n": 2}\r\r')
        request.hang()

    start(engine, "http_stream", site(stream).url)

    assert [(row["content"], json.loads(row["meta"])) for row in stored(engine, 2)] == [
        (b'{"n":\n1}', {"event": "alarm", "event_id": "7"}), (b'{"n": 2}', {"event": "message", "event_id": "7"})]


def test_a_stream_goes_on_from_its_last_whole_event_after_the_servers_pause(engine, site):
    server = site(in_turn((200, b'retry: 300\nid: 1\ndata: {"n": 1}\n\nid: 2\ndata: {"n": 2}\n', EVENTS), hang))

    start(engine, "http_stream", server.url)

    first, second = server.wait_for(2)
    assert (first.headers["Last-Event-ID"], second.headers["Last-Event-ID"]) == (None, "1")
    assert second.time - first.time >= 0.3 and numbers(engine, 1) == [1]


def test_a_silent_stream_is_opened_again(engine, site):
    server = site(lambda request: request.begin() or request.hang())

    start(engine, "http_stream", server.url, "silence_timeout: 100ms")

    assert wait_until(lambda: len(server.requests) > 1 and "silent for too long" in engine.log)


def test_a_line_that_is_too_large_or_cut_short_is_no_message(engine, site):
    body = b'{"n": 1}\n{"n": "' + b"x" * 100_000 + b'"}\n\n{"n": 2}\n{"n": 3'
    server = site(in_turn(lambda request: request.begin(UNFRAMED) or request.write(body), (200, b'{"n": 4}'), hang))

    start(engine, "http_stream", server.url, "max_size: 2KiB")

    (rejected,) = engine.journey("rejected")
    assert rejected["cause"] == "an event is larger than max_size"
    assert [row["content"] for row in stored(engine, 4) if len(row["content"]) < 99] == [
        b'{"n": 1}', b'{"n": 2}', b'{"n": 4}']


@pytest.mark.parametrize("victim", ["server", "engine"])
@pytest.mark.parametrize("kind, path, options", [
    ("http_poll", "/pages?after=${meta.since}", "since: {start: 0, cursor: $.n}"),
    ("http_stream", "/lines?after=${meta.since}", "since: {start: 0, cursor: $.n}"),
    ("http_stream", "/events", ""),
], ids=["pages", "lines", "events"])
def test_each_record_is_stored_once_though_one_side_is_killed(engine, tmp_path, kind, path, options, victim):
    count = 120
    with Process(tmp_path, count) as server:
        start(engine, kind, server.url + path, options)
        for reached in (15, 60):
            stored(engine, reached)
            if victim == "server":
                server.restart()
            else:
                engine.kill()
                engine.start()

        assert numbers(engine, count) == list(range(1, count + 1))
