import contextlib
import re
import select
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import SANITIZED
from peers import PATIENCE, Peer, field, frame, message, unused_port, wait_until

MIB = 1 << 20


@pytest.fixture
def relay(engine, receiver):
    """Starts a channel with these source options, and returns the receiver that it sends to."""
    def start(source="", steps="[]"):
        sink = receiver()
        engine.channel(f"steps: {steps}\ndestinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}", source)
        engine.start()
        return sink
    return start


def msa(reply):
    return field(reply, "MSA", 1), field(reply, "MSA", 2)


def report(control_id, size):
    return message(control_id, "OBX|1|ED|PDF||" + "x" * size)


def stored(engine):
    return engine.query("SELECT count(*) FROM message")[0][0]


def await_log(engine, text):
    wait_until(lambda: text in engine.log, text)


def reset(peer):
    peer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.socket.close()


def tcp_entry(local, remote):
    """The kernel's view of one end of a connection: bytes unsent, bytes unread, kind of timer, its hundredths."""
    ends = f"^ *\\d+: \\w+:{local[1]:04X} \\w+:{remote[1]:04X} \\w+ (\\w+):(\\w+) (\\w+):(\\w+) "
    found = wait_until(lambda: re.search(ends, Path("/proc/net/tcp").read_text(), re.MULTILINE))
    return [int(number, 16) for number in found.groups()]


def write_and_await_reading(peer, data):
    peer.write(data)
    ours, theirs = peer.socket.getsockname(), peer.socket.getpeername()
    wait_until(lambda: tcp_entry(ours, theirs)[0] == 0 and tcp_entry(theirs, ours)[1] == 0, "the engine to read")


def deaf_sender(engine):
    """Sends messages whose ACKs are more than TCP can hold, and reads none. Returns the sender and how many."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", engine.port()))
    sender, count = Peer(connection), 100

    def write():
        with contextlib.suppress(OSError):
            sender.write(frame(message("x" * 200_000)) * count)
    threading.Thread(target=write, daemon=True).start()
    return sender, count


def test_a_message_in_many_packets_arrives_whole(engine, relay):
    sink, content = relay(), report("BIG", 300_000)
    with engine.connect() as sender:
        for piece in (b"\x0b", content[:2], content[2:100_000], content[100_000:]):
            write_and_await_reading(sender, piece)
        sender.write(b"\x1c\r")
        assert msa(sender.read()) == ("AA", "BIG")
    assert sink.wait_for(1) == [content]


def test_a_sender_that_runs_ahead_and_half_closes_gets_every_ack_in_order(engine, relay):
    sink, ids = relay(), [f"M{number}" for number in range(1000)]
    with engine.connect() as sender:
        sender.write(b"\0\n".join(frame(message(each)) for each in ids) + frame(b""))
        sender.socket.shutdown(socket.SHUT_WR)
        assert [msa(reply) for reply in iter(sender.read, None)] == [("AA", each) for each in ids]
    sink.wait_for(len(ids))
    assert sink.ids() == ids
    assert "1000 frames, 1998 padding bytes" in engine.log


def test_a_sender_that_writes_and_closes_at_once_loses_nothing(engine, relay):
    sink = relay()
    with engine.connect() as sender:
        sender.write(frame(message("A")) + frame(message("B")))
    assert sink.wait_for(2) == [message("A"), message("B")]


def test_a_lone_end_byte_ends_a_frame_and_a_stray_one_does_not(engine, relay):
    sink, stray = relay(), message("A", "NTE|1||a\x1cb")
    with engine.connect() as sender:
        sender.write(b"\x0b" + stray + b"\x1c")
        assert msa(sender.read()) == ("AA", "A")
        sender.write(b"\r\x0b" + message("B") + b"\x1c")
        sender.socket.shutdown(socket.SHUT_WR)
        assert msa(sender.read()) == ("AA", "B")
    assert sink.wait_for(2) == [stray, message("B")]
    assert "kept as content" in engine.log


def test_other_frame_bytes_are_used_both_ways(engine, relay):
    sink = relay("frame_start: '02', frame_end: 0D 0C")
    with engine.connect() as sender:
        sender.write(b"\x02" + message("A") + b"\r\x0c")
        sender.socket.shutdown(socket.SHUT_WR)
        assert re.fullmatch(b"\x02MSH.*\\|AA\\|A\r\r\x0c", sender.socket.makefile("rb").read())
    assert sink.wait_for(1) == [message("A")]


def test_frames_with_unknown_end_bytes_are_each_kept_and_logged(engine, relay):
    relay()
    with engine.connect() as sender:
        sender.write(b"\x0b" + message("A") + b"\x0c\x0b" + message("B") + b"\x0c")
        engine.journey("rejected", 1)
    assert [row["came_in"] for row in engine.journey("rejected", 2)] == [message("A") + b"\x0c", message("B") + b"\x0c"]
    assert "set frame_end" in engine.log


@pytest.mark.parametrize("trickle", [False, True])
def test_a_frame_that_never_ends_is_kept_and_not_delivered(engine, relay, trickle):
    sink = relay("frame_timeout: 200ms")
    with engine.connect() as sender:
        sender.write(b"\x0b" + message("CUT"))

        def timed_out():
            with contextlib.suppress(OSError):
                sender.write(b"x" * trickle)
            return "within frame_timeout" in engine.log
        wait_until(timed_out)
        assert sender.read() is None
    kept = engine.journey("rejected")[0]
    assert kept["came_in"].startswith(message("CUT"))
    assert f"after {len(kept['came_in'])} bytes" in kept["cause"]
    engine.send(message("NEXT"))
    assert sink.wait_for(1) == [message("NEXT")]


def test_bad_frames_get_ar_and_are_kept_but_not_logged(engine, relay):
    sink = relay("max_size: 1KiB")
    bad = [b"SECRET", b"PID|SECRET\r" + message("SECRET"), report("SECRET", 2000), b"MSH|^^^^|SECRET\r",
           message("SECRET").decode().encode("utf-16")]
    with engine.connect() as sender:
        sender.write(b"SECRET")
        replies = [sender.send(content) for content in bad]
        assert msa(sender.send(message("GOOD"))) == ("AA", "GOOD")
    assert [msa(reply) for reply in replies] == [("AR", ""), ("AR", "SECRET"), ("AR", "SECRET"), ("AR", ""), ("AR", "")]
    assert all(field(reply, "MSA", 3) for reply in replies)
    assert [row["came_in"] for row in engine.journey("rejected", 6)] == [b"SECRET", *bad]
    assert sink.wait_for(1) == [message("GOOD")]
    assert engine.log.count("kept as message") == 6
    assert "SECRET" not in engine.log


def test_filtered_messages_heartbeats_and_repeats_get_aa_and_go_no_further(engine, relay):
    sink = relay("heartbeat: 'MSH-9.1 == \"NMD\"'", "[{filter: 'MSH-10 != \"DROP\"'}, {dedupe: {}}]")
    engine.send(message("DROP"), message("BEAT", kind="NMD^N02"), message("A"), message("A"), message("B"))
    assert sink.wait_for(2) == [message("A"), message("B")]
    assert engine.journey("filtered", 3)[1]["cause"] == "a heartbeat"


def test_enhanced_mode_is_followed_and_an_ack_is_not_answered(engine, relay):
    sink = relay()
    with engine.connect() as sender:
        sender.write(frame(message("A", rest="P|2.5|||AL|AL")) + frame(message("B", rest="P|2.5|||NE|NE"))
                     + frame(message("C", "MSA|AA|1", kind="ACK")) + frame(message("D")))
        assert [msa(sender.read()) for _ in range(3)] == [("CA", "A"), ("AA", "A"), ("AA", "D")]
    sink.wait_for(4)
    assert sink.ids() == list("ABCD")


def test_all_of_a_batch_survives_a_crash_after_its_first_ack(engine, receiver):
    port, batch = unused_port(), [message(f"M{number}") for number in range(200)]
    engine.channel(f"destinations: {{out: {{mllp: {{connect: '127.0.0.1:{port}'}}}}}}")
    with engine.start().connect() as sender:
        assert sender.send(b"BHS|^~\\&\r" + b"".join(batch[:100]) + b"BTS|100\r").count(b"MSA|AA|") == 100
        assert msa(sender.send(b"".join(batch[100:]))) == ("AA", "M100")
        engine.kill()
    sink = receiver(port=port)
    engine.start()
    assert sink.wait_for(200) == batch


def test_probes_leave_no_trace_and_a_close_and_a_reset_read_differently(engine, relay):
    relay()
    for end in (reset, lambda peer: peer.socket.close()):
        end(engine.connect())
        sender = engine.connect()
        sender.send(message("A"))
        end(sender)
    await_log(engine, "ended: the peer reset the connection")
    await_log(engine, "ended: the peer closed the connection")
    engine.stop()
    assert engine.log.count("127.0.0.1") == 3
    assert stored(engine) == 2


@pytest.mark.parametrize("options, seconds", [("", 60), ("keep_alive: 10m", 600)])
def test_tcp_probes_an_idle_connection(engine, relay, options, seconds):
    relay(options)
    with engine.connect() as sender:
        sender.send(message("A"))

        def keep_alive_timer():
            *_, timer, hundredths = tcp_entry(sender.socket.getpeername(), sender.socket.getsockname())
            return timer == 2 and hundredths / 100
        assert seconds - PATIENCE < wait_until(keep_alive_timer) <= seconds


def test_an_idle_connection_stays_unless_idle_timeout_is_set(engine):
    engine.channel(source="frame_timeout: 100ms")
    engine.channel(source="idle_timeout: 500ms", name="brief")
    with engine.start().connect() as lasting:
        lasting.send(message("A"))
        with engine.connect("brief") as brief:
            assert brief.read() is None
        assert msa(lasting.send(message("B"))) == ("AA", "B")


def test_at_the_limit_the_idlest_connection_makes_room(engine, relay):
    relay("max_connections: 2")
    with engine.connect() as oldest, engine.connect() as idlest:
        idlest.send(message("A"))
        oldest.send(message("B"))
        engine.send(message("C"))
        assert idlest.read() is None
        assert msa(oldest.send(message("D"))) == ("AA", "D")
    assert "idlest of max_connections" in engine.log


def test_a_source_connects_greets_and_connects_again(engine):
    port = unused_port()
    greeting = r'"\vHI\x1c\r"'
    engine.write("channels/test.yaml", f"source: {{mllp: {{connect: '127.0.0.1:{port}', greeting: {greeting}}}}}")
    engine.start()
    await_log(engine, "cannot connect")
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.settimeout(PATIENCE)
        for control_id in "AB":
            with Peer(listener.accept()[0]) as sender:
                assert sender.read() == b"HI"
                assert msa(sender.send(message(control_id))) == ("AA", control_id)


def test_a_sender_that_never_reads_its_acks_loses_nothing(engine):
    engine.channel(source="write_timeout: 200ms")
    sender, count = deaf_sender(engine.start())
    with sender:
        await_log(engine, "took no ACKs")
        engine.send(message("OTHER"))
        wait_until(lambda: stored(engine) == count + 1, "every message")
        assert 0 < len(list(iter(sender.read, None))) < count


def test_stopping_does_not_wait_for_stuck_peers(engine):
    engine.write("levity.yaml", "stop_timeout: 1h")
    engine.channel(source="write_timeout: 1h")
    deaf, _ = deaf_sender(engine.start())
    with deaf, engine.connect() as idle, engine.connect() as halfway:
        write_and_await_reading(halfway, b"\x0b" + message("CUT"))
        wait_until(lambda: tcp_entry(deaf.socket.getpeername(), deaf.socket.getsockname())[0] > 100_000)
        engine.stop()
        assert idle.read() is None
        assert halfway.read() is None
    assert message("CUT") in [row["came_in"] for row in engine.journey("rejected")]


def test_a_stop_under_load_acknowledges_exactly_what_was_stored(engine):
    engine.channel()
    engine.start()

    def send_until_closed(sender):
        acknowledged = 0
        with sender, contextlib.suppress(OSError):
            while sender.send(message("A")):
                acknowledged += 1
        return acknowledged
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(send_until_closed, [engine.connect() for _ in range(4)])
        wait_until(lambda: stored(engine) > 50)
        engine.stop()
        assert sum(counts) == stored(engine)


def test_a_message_of_100_mb_passes_unchanged(engine, relay):
    sink, content = relay(), report("HUGE", 100_000_000)
    engine.send(content)
    unchanged = sink.wait_for(1) == [content]
    assert unchanged


def test_many_large_frames_at_once_take_turns_in_bounded_memory(engine):
    """They are oversize, so that what is measured is the reading and not the store."""
    engine.channel(source="max_size: 24MiB")
    engine.start()
    content, count = frame(report("BIG", 25 * MIB)), 8 if SANITIZED else 32

    def send(sender):
        with sender:
            sender.write(content)
            return msa(sender.read())
    with ThreadPoolExecutor(count) as pool:
        replies = pool.map(send, [engine.connect() for _ in range(count)])
        engine.send(message("SMALL"))
        assert list(replies) == [("AR", "BIG")] * count
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{engine.process.pid}/status").read_text())[1]) * 1024
    assert SANITIZED or peak < 400 * MIB


def test_behind_a_stalled_large_frame_small_messages_pass_and_large_ones_wait(engine):
    engine.channel(source="max_size: 129MiB")
    engine.start()
    with engine.connect() as stalled, engine.connect() as waiting:
        write_and_await_reading(stalled, b"\x0b" + report("STALLED", 128 * MIB))
        write_and_await_reading(waiting, b"\x0b" + report("WAITING", 65_536)[:65_536])
        waiting.write(b"\x1c\r")
        engine.send(message("SMALL"), message("SMALL"))
        assert not select.select([waiting.socket], [], [], 0)[0]
        stalled.write(b"x" * 2 * MIB)
        assert msa(waiting.read()) == ("AA", "WAITING")


def test_stopping_does_not_wait_for_room_in_the_budget(engine):
    engine.write("levity.yaml", "stop_timeout: 1h")
    engine.channel(source="max_size: 129MiB")
    engine.start()
    with engine.connect() as stalled, engine.connect() as waiting:
        write_and_await_reading(stalled, b"\x0b" + report("STALLED", 128 * MIB))
        write_and_await_reading(waiting, b"\x0b" + report("WAITING", 65_536)[:65_536])
        engine.stop()
        assert waiting.read() is None
    assert engine.query("SELECT count(*) FROM outcome WHERE status = 'rejected'")[0][0] == 2
