"""The HTTP source: its connections, its routes, and who may send."""
import base64
import contextlib
import itertools
import json
import random
import select
import socket
import subprocess
import sys
import threading

import pytest

from certificates import Authority
from harness import LEVITY, levity
from http_clients import Client, contents, curl, http_channel, request, send, stored
from peers import PATIENCE, message, unused_port, wait_until
from test_disk import Disk

CHUNKED = "Transfer-Encoding: chunked"
EXPECT = "Expect: 100-continue"


def test_a_form_posted_with_curl_reaches_an_hl7_receiver(engine, receiver):
    sink = receiver()
    http_channel(engine, "path: /patients", f"""
        format: json
        steps:
          - build:
              hl7: |
                MSH|^~\\&|||||||ADT^A04|${{meta.header["X-Request-Id"]}}|P|2.5.1
                PID|1||${{$.mrn}}||${{meta.query.site}}
        destinations: {{ehr: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}""")
    url = f"http://127.0.0.1:{engine.start().port()}/patients?site=a|b"

    assert curl(url, "--json", '{"mrn": "007"}', "--header", "x-request-ID: R1") == (200, b'{"ids":[1]}\n')
    assert sink.wait_for(1) == [b"MSH|^~\\&|||||||ADT^A04|R1|P|2.5.1\rPID|1||007||a\\F\\b\r"]


def test_large_binary_bodies_are_untouched_whether_chunked_or_awaiting_100_continue(engine):
    http_channel(engine, rest="format: bytes")
    url = f"http://127.0.0.1:{engine.start().port()}/"
    body = b"\x0b\xff\xfe\r\n" + random.Random(1).randbytes(3_000_000) + b"\x1c"

    assert curl(url, "--data-binary", "@-", "--header", EXPECT, stdin=body)[0] == 200
    assert curl(url, "-T", "-", "--header", "Content-Type: a/b; charset=binary", stdin=body + b"\r")[0] == 200
    assert contents(engine, 2) == [body, body + b"\r"]


def test_pipelined_requests_are_answered_in_order_and_a_refusal_leaves_the_connection_usable(engine):
    http_channel(engine, "path: /")
    lost = request(request(), line="POST /other HTTP/1.1")
    with Client(engine.start().port()) as client:
        client.write(request(b"1") + lost * 300 + request(b"{") + request(b"3") + request(None, line="HEAD / HTTP/1.1"))
        assert [client.read().status for _ in range(303)] == [200, *[404] * 300, 400, 200]
        assert client.read(with_body=False).status == 405
        client.write(request(b"4") + request(b"5"))
        client.socket.shutdown(socket.SHUT_WR)
        assert [client.read().json, client.read().json, client.read()] == [{"ids": [4]}, {"ids": [5]}, None]
    assert engine.log.count("no channel has this path") == 1


def test_a_connection_stays_open_or_closes_as_the_client_asks(engine):
    http_channel(engine)
    port = engine.start().port()
    with Client(port) as client:
        assert client.send(b"1", "Connection: keep-alive", line="POST / HTTP/1.0").headers["Connection"] == "keep-alive"
        assert client.send(b"2", line="POST / HTTP/1.0").headers["Connection"] == "close"
        assert client.read() is None
    with Client(port) as client:
        client.write(request(b"3", "Connection: close") + request(b"4"))
        assert [client.read().status, client.read()] == [200, None]
    engine.stop()
    assert contents(engine, 3) == [b"1", b"2", b"3"]


def test_100_continue_comes_only_for_a_request_that_would_be_taken(engine):
    http_channel(engine, "path: /, max_size: 1KiB, auth: {token: t}")
    port = engine.start().port()
    token = "Authorization: Bearer t"
    for status, head in [(401, request(None, EXPECT, "Content-Length: 2")),
                         (404, request(None, EXPECT, token, CHUNKED, line="POST /a HTTP/1.1")),
                         (413, request(None, EXPECT, token, "Content-Length: 1025")),
                         (415, request(None, EXPECT, token, CHUNKED, "Content-Encoding: gzip")),
                         (417, request(None, "Expect: more", token, CHUNKED))]:
        with Client(port) as client:
            client.write(head)
            assert [client.read().status, client.read()] == [status, None]
    with Client(port) as client:
        assert client.send(None, EXPECT, token, CHUNKED).status == 100
        client.write(b"2\r\n{}\r\n0\r\nX-Late: 1\r\n\r\n")
        assert client.read().status == 200
    assert "header.x-late" not in stored(engine, 1)[0][1]


def test_a_client_that_sends_all_before_it_reads_learns_why_it_is_refused(engine):
    http_channel(engine, "max_size: 1KiB", "format: bytes")
    port = engine.start().port()
    large = b"x" * 20_000_000
    for status, sent in [(413, request(large)),
                         (413, request(None, CHUNKED) + b"%x\r\n%s\r\n0\r\n\r\n" % (len(large), large)),
                         (431, request(b"a", "A: " + "b" * 40_000)),
                         (400, request(b"0\r\n\r\n", CHUNKED) + request()),
                         (400, b"\x0b" + message("1"))]:
        with Client(port) as client:
            client.write(sent)
            assert [client.read().status, client.read()] == [status, None]
    assert send(engine, b"x" * 1024).json == {"ids": [1]}


def test_slow_and_idle_clients_are_closed_and_nothing_unfinished_is_stored(engine):
    http_channel(engine, "read_timeout: 300ms, idle_timeout: 1s")
    port = engine.start().port()
    with Client(port) as cut:
        cut.write(request(b"12")[:-1])
    with Client(port) as idle, Client(port) as stalled, Client(port) as dripping:
        stalled.write(request(b"12")[:-1])
        dripping.write(b"POST /")
        while not select.select([dripping.socket], [], [], 0.02)[0]:
            dripping.write(b"a")
        assert [dripping.read().status, stalled.read().status, stalled.read(), idle.read()] == [408, 408, None, None]
    assert send(engine).json == {"ids": [1]}
    assert "it was never finished" in engine.log


def test_channels_share_a_port_and_the_most_specific_path_wins(engine):
    port = unused_port()
    routes = {"any": "path: /p/*", "get": "path: '/p/{mrn}', methods: get",
              "one": "path: '/p/{id}'", "new": "path: /p/new"}
    for name, source in routes.items():
        http_channel(engine, source, f"format: json\ndestinations: {{out: {{file: {{path: '{name}/${{meta.id}}'}}}}}}",
                     name, port)
    engine.start()
    with Client(port) as client:
        for number, (line, name) in enumerate([("PUT /p/new", "new"), ("POST /p/7", "one"), ("GET /p/new", "get"),
                                               ("POST /p/7/8", "any"), ("POST /p", "any"), ("POST /p/new/", "new")], 1):
            assert client.send(line=f"{line} HTTP/1.1").status == 200
            wait_until((engine.root / name / str(number)).exists)
        assert client.send(line="POST /q HTTP/1.1").status == 404
        refused = client.send(line="DELETE /p/7 HTTP/1.1")
        assert (refused.status, refused.headers["Allow"]) == (405, "GET, POST, PUT")


@pytest.mark.parametrize("second, cause", [
    ("path: /b, read_timeout: 1s", "with a different `read_timeout`"),
    ("path: /b, allow: 127.0.0.1", "with a different `allow`"),
    ("path: '/a/{y}'", "the channel `first` has POST and PUT"),
    ("path: '/a/{y}', methods: PUT", "another channel on this port takes PUT /a/{x}")])
def test_channels_on_one_port_must_fit_together(engine, second, cause):
    port = unused_port()
    http_channel(engine, "path: '/a/{x}'", name="first", port=port)
    http_channel(engine, second, name="second", port=port)
    assert cause in levity("run", engine.root, "--data", engine.data, status=1).err


@pytest.mark.parametrize("source, cause", [
    ("path: patients", "a path starts with `/`"), ("methods: PSOT", "unknown method"),
    ("auth: []", "there is no account"),
    ("auth: {user: a}", "either `user` and `password`, or `token`"), ("auth: {token: ''}", "cannot be empty"),
    ("connect: 127.0.0.1:1", "unknown key")])
def test_options_that_will_not_do_are_refused(engine, source, cause):
    assert cause in levity("check", http_channel(engine, source), status=1).err


def test_only_known_accounts_may_send_and_credentials_are_neither_stored_nor_logged(engine):
    http_channel(engine, "auth: [{user: lab, password: 'hunter:é'}, {user: app, token: hunter2}]")
    url = f"http://127.0.0.1:{engine.start().port()}/"
    basic = base64.b64encode("lab:hunter:é".encode()).decode()

    for header in ["A: b", "Authorization: Bearer hunter", "Authorization: Basic hunter2", "Authorization: Bearer",
                   f"Authorization: Bearer {basic}"]:
        refused = send(engine, b"{}", header, line="POST /hunter?hunter HTTP/1.1")
        assert refused.status == 401
        assert [each.split()[0] for each in refused.headers.get_all("WWW-Authenticate")] == ["Basic", "Bearer"]
    assert curl(url, "--json", "1", "--user", "lab:hunter:é", "--anyauth")[0] == 200
    assert curl(url + "?access_token=hunter", "--json", "2", "--oauth2-bearer", "hunter2", "--cookie", "a=hunter",
                "--header", "X-Api-Key: hunter", "--header", "Proxy-Authorization: hunter")[0] == 200

    metas = [meta for _, meta in stored(engine, 2)]
    assert [meta["user"] for meta in metas] == ["lab", "app"]
    assert "hunter" not in str(metas) + engine.log and basic not in str(metas)


def test_a_request_is_described_in_meta_where_it_cannot_pass_for_the_engines_names(engine):
    http_channel(engine, "path: '/p/{peer}/*'")
    engine.start()
    send(engine, b"{}", "User: root", "Via: a", "VIA: \xe9", line="PUT /p/a%20b/c/d?peer=x&row=7&row=8 HTTP/1.1")

    (_, meta), = stored(engine, 1)
    assert meta.pop("peer").startswith("127.0.0.1:")
    assert meta == {"method": "PUT", "path": "/p/a b/c/d", "row": "1", "line": "1", "param.peer": "a b",
                    "param.rest": "c/d", "query.peer": "x", "query.row": "7,8", "header.host": "test",
                    "header.user": "root", "header.via": "a, é", "header.content-length": "2"}


def test_mutual_tls_gives_the_clients_subject(engine, tmp_path):
    authority = Authority(tmp_path / "tls")
    server, lab = authority.issue("server"), authority.issue("lab")
    http_channel(engine, f"tls: {{ca: {authority.file}, {server.yaml}}}", "format: bytes")
    address = f"127.0.0.1:{engine.start().port()}"
    upload = [f"https://{address}/", "--cacert", authority.file, "--data-binary", "@-"]
    large = b"x" * 2_000_000

    assert curl(*upload, stdin=large)[0] == 0
    assert curl(*upload, "--cert", lab.certificate, "--key", lab.key, stdin=large)[0] == 200
    replies = subprocess.run(["openssl", "s_client", "-quiet", "-verify_return_error", "-connect", address,
                              "-CAfile", authority.file, "-cert", lab.certificate, "-key", lab.key],
                             input=request(b"1") + request(b"2", "Connection: close"),
                             capture_output=True, timeout=PATIENCE, check=True).stdout

    assert replies.count(b"HTTP/1.1 200 OK") == 2
    assert [(content, meta["subject"]) for content, meta in stored(engine, 3)] == [
        (content, "CN=lab,O=Example") for content in (large, b"1", b"2")]


def test_listen_prints_what_is_posted_to_its_path():
    command = [LEVITY, "listen", "http://127.0.0.1:0/in", "--raw"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as listener:
        try:
            port = int(listener.stderr.readline().rpartition(b":")[2])
            statuses = [curl(f"http://127.0.0.1:{port}/{path}", "--data", path)[0] for path in ("in", "out")]
        finally:
            listener.terminate()
        assert (statuses, listener.stdout.read(), listener.wait()) == ([200, 404], b"in", 0)


def test_try_takes_a_requests_meta(engine):
    channel = http_channel(engine, rest="""
        format: json
        steps: [{build: {text: '${meta.header["x-id"]} ${meta.query.mrn} ${meta.param.site}'}}]""")
    given = ["--meta", "header.X-Id=1", "--meta", "query.mrn=2", "--meta", "param.site=3"]
    assert "1 2 3" in levity("try", channel, "-", *given, stdin=b"{}").out


def test_what_cannot_be_stored_gets_503_and_intake_resumes(engine):
    disk = Disk(engine)
    http_channel(engine)
    with Client(engine.start(env=disk.env).port()) as client:
        assert client.send(b"1").status == 200
        disk.fail("sync", "journal-a")
        refused = client.send(b"2")
        assert (refused.status, refused.headers["Retry-After"]) == (503, "5")
        disk.mend()
        wait_until(lambda: client.send(b"3").status == 200)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_each_body_that_got_200_is_delivered_whole_when_the_engine_ends_under_load(engine, receiver, end):
    sink, port, taken, numbers = receiver(), unused_port(), [], itertools.count(step=2)
    http_channel(engine, port=port,
                 rest=f"format: hl7\ndestinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}")

    def post_pairs(padding):
        with contextlib.suppress(OSError), Client(port) as client:
            for first in numbers:
                reply = client.send(message(first, "NTE|" + "x" * padding) + message(first + 1))
                if reply is None or reply.status != 200:
                    return
                taken.append(first)

    for goal in (60, 120):
        engine.start()
        clients = [threading.Thread(target=post_pairs, args=[padding]) for padding in (0, 0, 0, 100_000)]
        for client in clients:
            client.start()
        wait_until(lambda: len(taken) >= goal)
        getattr(engine, end)()
        for client in clients:
            client.join()
    assert send(engine.start(), message("last")).status == 200

    wait_until(lambda: sink.ids()[-1:] == ["last"])
    delivered = {int(each) for each in sink.ids()[:-1]}
    assert delivered >= set(taken) and delivered == {number ^ 1 for number in delivered}
    if end == "stop":
        assert len(sink.messages) == 2 * len(taken) + 1


def test_a_client_that_is_killed_under_load_leaves_only_whole_bodies(engine):
    http_channel(engine, rest="format: bytes")
    body = b"x" * 100_000
    script = f"""
import http.client
connection = http.client.HTTPConnection("127.0.0.1", {engine.start().port()})
while True:
    connection.request("POST", "/", (b"x" * 1000 for _ in range(100)))
    print(connection.getresponse().read().decode(), end="", flush=True)"""
    taken = []
    for _ in range(2):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as client:
            taken += [json.loads(client.stdout.readline())["ids"][0] for _ in range(10)]
            client.kill()
    engine.stop()

    kept = dict(map(tuple, engine.query("SELECT id, content FROM message")))
    assert set(kept) >= set(taken) and set(kept.values()) == {body}
