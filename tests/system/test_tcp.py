"""The TCP source and destination."""
import contextlib
import re
import signal
import socket
import struct
import subprocess

import pytest

from certificates import Authority
from harness import LEVITY, levity
from peers import PATIENCE, Peer, unused_port, wait_until
from test_disk import Disk

LINES = "framing: delimiter, frame_end: 0A"
ONE_WAY = LINES + ", await_reply: false"


def source(engine, options, rest="", name="test", format="bytes"):
    text = f"source: {{tcp: {{listen: '127.0.0.1:0', {options}}}}}\nformat: {format}\n"
    engine.write(f"channels/{name}.yaml", text + rest)
    return engine


def to(port, options, beside=""):
    return f"destinations: {{out: {{tcp: {{connect: '127.0.0.1:{port}', {options}}}, {beside}}}}}\n"


def stored(engine, count):
    """What came in, and whether it was rejected."""
    def rows():
        found = engine.query("SELECT DISTINCT message, came_in, status IS 'rejected' FROM journey ORDER BY message")
        return len(found) >= count and [(row[1], bool(row[2])) for row in found]
    return wait_until(rows, f"{count} messages")


def take(connection, count):
    data = b""
    while len(data) < count and (more := connection.recv(count - len(data))):
        data += more
    return data


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


class Listener:
    def __init__(self, bound):
        self.socket, self.port = bound, bound.getsockname()[1]
        bound.settimeout(PATIENCE)

    def accept(self):
        return Peer(self.socket.accept()[0]).socket


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as bound:
        yield Listener(bound)


def relay(engine, port, options, *messages, beside=""):
    """Starts a channel to a TCP destination, and gives it messages."""
    source(engine, "framing: length, length_bytes: 4, ack: K, frame_replies: false", to(port, options, beside)).start()
    give(engine, *messages)


def give(engine, *messages):
    with engine.connect() as sender:
        sender.write(b"".join(struct.pack(">I", len(each)) + each for each in messages))
        assert take(sender.socket, len(messages)) == b"K" * len(messages)


BINARY = b"\xef\xbb\xbf\x0b \x00\xff\r\x1c"


@pytest.mark.parametrize("framing, framed", [
    (LINES, BINARY + b"\n"),
    ("framing: delimiter, frame_start: 02, frame_end: 03 0D", b"\x02" + BINARY + b"\x03\r"),
    ("framing: length, length_bytes: 2, byte_order: little, length_counts_itself: true", b"\x0b\x00" + BINARY),
    ("framing: length, length_digits: 5", b"00009" + BINARY),
    ("framing: close", BINARY)], ids=["end", "start", "binary", "digits", "close"])
def test_each_framing_carries_bytes_unchanged_both_ways(engine, listener, framing, framed):
    source(engine, framing, to(listener.port, framing + ", keep_open: false, await_reply: false"))
    with engine.start().connect() as sender:
        sender.write(framed)
    with listener.accept() as connection:
        assert take(connection, 100) == framed
    assert engine.journey("delivered")[0]["came_in"] == BINARY


def test_check_demands_framing_that_makes_sense(engine):
    faults = {"": "`framing` is missing", "framing: delimiter": "`frame_end` is missing",
              "framing: length": "exactly one of", "framing: close, frame_end: 0A": "belongs to `framing: delimiter`",
              "framing: length, length_digits: 11": "from 1 to 10", LINES + ', ack: "OK\\n"': "end a frame",
              LINES + ", allow: 10.0.0.1/8": "not the start of its range"}
    for index, options in enumerate(faults):
        source(engine, options, name=f"c{index}")
    errors = levity("check", engine.root, status=1).err
    for index, cause in enumerate(faults.values()):
        assert re.search(f"c{index}.yaml:1:\\d+: error: .*{cause}", errors)


def test_replies_keep_their_order_and_what_is_no_message_is_kept_as_rejected(engine):
    source(engine, "framing: delimiter, frame_start: 3C, frame_end: 3E, ack: OK, nak: NO, max_size: 5B, "
                   "frame_timeout: 1s")
    with engine.start().connect() as sender:
        sender.write(b"<one>\r\n<><too long>stray<a<b><two><thr")
        assert take(sender.socket, 100) == b"<OK><NO><NO><OK>"
    assert stored(engine, 6) == [(b"one", False), (b"too long", True), (b"stray", True), (b"a<b", True),
                                 (b"two", False), (b"thr", True)]
    assert "within frame_timeout" in engine.log


def test_without_a_nak_a_refusal_is_a_close(engine):
    with source(engine, LINES + ", ack: OK, max_size: 3B").start().connect() as sender:
        sender.write(b"one\nthree\ntwo\n")
        assert take(sender.socket, 100) == b"OK\n"


def test_a_frame_is_cut_into_the_messages_of_its_format(engine):
    source(engine, "framing: close, ack: OK", "destinations: {out: {file: {path: 'out/${meta.row}-${$.mrn}'}}}",
           format="csv")
    with engine.start().connect() as sender:
        sender.write(b"mrn\n7\n8\n")
        sender.socket.shutdown(socket.SHUT_WR)
        assert take(sender.socket, 100) == b"OK"
    engine.journey("delivered", 2)
    assert sorted(path.name for path in (engine.root / "out").iterdir()) == ["1-7", "2-8"]


def test_a_reset_or_a_cut_in_tls_does_not_end_a_message(engine, tmp_path):
    ca = Authority(tmp_path)
    source(engine, "framing: close")
    source(engine, f"framing: close, tls: {{{ca.issue('engine').yaml}}}", name="secure").start()
    with engine.connect() as sender:
        sender.write(b"reset")
        reset(sender.socket)
    stored(engine, 1)
    with ca.client().wrap_socket(engine.connect("secure").socket, server_hostname="localhost") as sender:
        sender.sendall(b"cut")
    stored(engine, 2)
    with ca.client().wrap_socket(engine.connect("secure").socket, server_hostname="localhost") as sender:
        sender.sendall(b"whole")
        sender.unwrap()
    assert stored(engine, 3) == [(b"reset", True), (b"cut", True), (b"whole", False)]


def test_what_cannot_be_stored_is_refused_if_there_is_a_nak_and_otherwise_held(engine):
    disk = Disk(engine)
    source(engine, LINES + ", ack: OK, nak: NO", name="answered")
    source(engine, LINES).start(env=disk.env)
    disk.fail("sync", "journal-a")
    with engine.connect("answered") as answered, engine.connect() as sender:
        answered.write(b"refused\n")
        assert take(answered.socket, 3) == b"NO\n"
        sender.write(b"one\n")
        wait_until(lambda: "waiting to store 1 messages" in engine.log)
        sender.write(b"two\n")
    disk.mend()
    assert stored(engine, 2) == [(b"one", False), (b"two", False)]


def test_held_messages_keep_their_order_across_connections(engine):
    disk = Disk(engine)
    source(engine, LINES).start(env=disk.env)
    disk.fail("sync", "journal-a")
    sent = [b"%d" % each for each in range(10)]
    for content in sent:
        with engine.connect() as sender:
            sender.write(content + b"\n")
        wait_until(lambda: "waiting to store" in engine.log)
    disk.mend()
    assert stored(engine, len(sent)) == [(content, False) for content in sent]


def test_a_stop_says_what_it_could_not_store(engine):
    disk = Disk(engine)
    source(engine, "framing: close").start(env=disk.env)
    disk.fail("sync", "journal-a")
    with engine.connect() as sender:
        sender.write(b"one")
        sender.socket.shutdown(socket.SHUT_WR)
        wait_until(lambda: "waiting to store" in engine.log)
        engine.stop()
        with pytest.raises(ConnectionResetError):
            sender.socket.recv(1)
    assert re.search("error.* 1 messages from .* are lost", engine.log)


def test_a_stop_first_reads_all_that_tcp_has_taken_from_senders_who_get_no_reply(engine):
    port = source(engine, LINES).start().port()
    engine.process.send_signal(signal.SIGSTOP)
    for _ in range(100):
        with Peer.to(port) as sender:
            sender.write(b"a\nb\n")
    engine.process.terminate()
    engine.process.send_signal(signal.SIGCONT)
    engine.stop()
    assert len(engine.query("SELECT * FROM message")) == 200


def test_a_request_is_answered_by_a_destination_or_refused(engine, listener):
    source(engine, LINES + ", nak: NO", "steps: [filter: '$ != \"drop\"']\nreply: {from: out}\n" +
           to(listener.port, "framing: length, length_bytes: 1, await_reply: true"), format="text")
    with engine.start().connect() as sender:
        sender.write(b"ping\ndrop\nagain\n")
        with listener.accept() as connection:
            assert take(connection, 5) == b"\x04ping"
            connection.sendall(b"\x04pong")
            assert take(connection, 6) == b"\x05again"
            connection.sendall(b"\x03a\nb")
            assert take(sender.socket, 11) == b"pong\nNO\nNO\n"


def test_a_message_that_holds_the_delimiter_is_set_aside_unsent(engine, listener):
    relay(engine, listener.port, ONE_WAY, b"a\nb", b"c", beside="tries: 1")
    with listener.accept() as connection:
        assert take(connection, 2) == b"c\n"
    assert engine.journey("set aside")[0]["code"] == "invalid"


def test_a_connection_that_the_receiver_has_closed_is_not_used_again(engine, listener):
    relay(engine, listener.port, ONE_WAY, b"a")
    with listener.accept() as connection:
        assert take(connection, 2) == b"a\n"
        engine.journey("delivered")
    give(engine, b"b")
    with listener.accept() as connection:
        assert take(connection, 2) == b"b\n"
    assert "may be lost" not in engine.log


def test_sending_without_replies_must_be_asked_for(engine):
    source(engine, LINES, to(1, LINES))
    assert "say whether the receiver replies" in levity("check", engine.root, status=1).err


def test_a_receiver_that_drops_what_it_has_not_read_is_reported(engine, listener):
    relay(engine, listener.port, ONE_WAY, b"a", b"b")
    with listener.accept():
        engine.journey("delivered", 2)
    give(engine, b"c")
    wait_until(lambda: "up to 2 messages that count as delivered may be lost" in engine.log)


def test_what_the_receivers_tcp_has_not_taken_is_not_delivered(engine, listener):
    listener.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    relay(engine, listener.port, ONE_WAY + ", write_timeout: 100ms", b"x" * 10_000)
    assert "took no bytes" in engine.journey("waiting")[0]["cause"]


def test_replies_are_judged_and_a_late_one_counts_for_nothing(engine, listener):
    relay(engine, listener.port, LINES + ", ack: ^\\x06$, reply_size: 1B, ack_timeout: 1s", b"a", b"b",
          beside="tries: 1")
    with listener.accept() as slow, listener.accept() as connection:
        slow.sendall(b"\x06")
        for expected, reply in (b"a\n", b"\x15"), (b"b\n", b"\x06"):
            assert take(connection, 2) == expected
            connection.sendall(reply)
        assert engine.journey("delivered")[0]["came_in"] == b"b"
    assert engine.journey("set aside")[0]["code"] == "nak"


def test_with_close_framing_a_killed_engine_resets_and_a_reset_is_no_delivery(engine, listener):
    listener.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    large = b"x" * 8_000_000
    relay(engine, listener.port, "framing: close", large)
    with listener.accept() as connection:
        take(connection, 1)
        engine.kill()
        with pytest.raises(ConnectionResetError):
            take(connection, len(large))
    engine.start()
    for end in reset, socket.socket.close:
        with listener.accept() as connection, connection.makefile("rb") as stream:
            assert stream.read() == large
            stream.close()
            end(connection)
    assert engine.journey("delivered")[0]["attempts"] == 2


def test_a_listening_destination_feeds_a_source_that_connects(engine):
    port = unused_port()
    source(engine, LINES, f"destinations: {{out: {{tcp: {{listen: '127.0.0.1:{port}', {LINES}, ack: OK}}}}}}")
    engine.write("channels/fetch.yaml",
                 f"source: {{tcp: {{connect: '127.0.0.1:{port}', {LINES}, ack: OK}}}}\nformat: bytes")
    with engine.start().connect() as sender:
        sender.write(b"a\n")
    assert stored(engine, 2) == 2 * [(b"a", False)]


@contextlib.contextmanager
def listening(output, port, *options):
    command = [LEVITY, "listen", f"tcp://127.0.0.1:{port}", "--raw", *options]
    with output.open("ab") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE) as process:
        try:
            assert b"listening on" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def test_send_and_listen_need_no_wait_to_know_that_a_certificate_is_accepted(tmp_path):
    ca, port, output = Authority(tmp_path), unused_port(), tmp_path / "received"
    identity = ca.issue("both")
    options = ["--set", "framing=close", "--set", "connect_timeout=1h", "--ca", ca.file]
    own = ["--certificate", identity.certificate, "--key", identity.key]
    with listening(output, port, *options, *own):
        send = ["send", f"tcp://127.0.0.1:{port}", "-", "--format", "bytes", *options]
        assert "it demands a certificate" in levity(*send, stdin=b"refused", status=1).err
        levity(*send, *own, stdin=BINARY)
    assert output.read_bytes() == BINARY


@pytest.mark.parametrize("framing, options, end", [
    (LINES + ", ack: OK", ["framing=delimiter", "frame_end=0A", "ack=OK"], "kill"),
    ("framing: close", ["framing=close"], "kill"),
    (ONE_WAY, ["framing=delimiter", "frame_end=0A"], "terminate")], ids=["replies", "close", "one-way"])
def test_nothing_is_lost_when_the_receiver_or_the_engine_goes_under_load(engine, tmp_path, framing, options, end):
    port, output = unused_port(), tmp_path / "received"
    sent = [b"%d;" % each for each in range(600)]

    def received():
        return list(dict.fromkeys(re.findall(rb"\d+;", output.read_bytes())))
    for phase in range(3):
        with listening(output, port, *(word for each in options for word in ("--set", each))) as process:
            if phase == 0:
                relay(engine, port, framing)
            give(engine, *sent[phase * 200:][:200])
            if phase == 1:
                engine.kill()
                engine.start()
            wait_until(lambda: len(received()) >= (600 if phase == 2 else phase * 200 + 10))
            getattr(process, end)()
            process.wait()
    assert received() == sent
