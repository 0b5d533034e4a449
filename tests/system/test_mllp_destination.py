import re
import socket
import time

import pytest

from harness import levity
from peers import PATIENCE, Peer, ack, field, frame, message, unused_port, wait_until

UNASKED = "P|2.5.1|||NE|NE"


@pytest.fixture
def start(engine):
    """Starts a channel that sends to a port. `options` are MLLP's, and `policy` is the destination's."""
    def run(port, options="", policy="", role="connect"):
        mllp = f"{{{role}: '127.0.0.1:{port}', {options}}}"
        engine.channel(f"destinations: {{out: {{mllp: {mllp}, retry_delay: 10ms, {policy}}}}}", "ack: original")
        return engine.start()
    return run


@pytest.fixture
def listener():
    """For a receiver that the test plays by hand."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        yield server


def port_of(server):
    return server.getsockname()[1]


def accept(server):
    return Peer(server.accept()[0])


def attempts(engine, count):
    return [row["attempts"] for row in engine.journey("delivered", count)]


def pass_on(engine, *messages):
    """Hands messages to the engine, without expecting an answer."""
    with engine.connect() as sender:
        sender.write(b"".join(map(frame, messages)))


def large(control_id):
    """More than TCP holds for a receiver that does not read."""
    return message(control_id, "OBX|1|ED|PDF||" + "x" * 16_000_000)


def test_a_frame_goes_out_in_one_piece_and_its_ack_may_come_in_many(engine, start, listener):
    start(port_of(listener)).send(message("A"))
    with accept(listener) as peer:
        assert peer.socket.recv(1000) == frame(message("A"))
        for byte in frame(ack(message("A"))):
            peer.write(bytes([byte]))
        row = engine.journey("delivered")[0]
    assert (row["attempts"], row["code"], row["reply"]) == (1, "AA", ack(message("A")))


def test_a_receiver_that_is_down_is_waited_for_and_then_greeted(engine, start, receiver):
    port = unused_port()
    start(port, 'greeting: "\\vHI\\x1c\\r"').send(message("A"), message("B"))
    wait_until(lambda: "cannot connect" in engine.log)
    sink = receiver(lambda content, peer: None if content == b"HI" else ack(content), port)
    assert sink.wait_for(3) == [b"HI", message("A"), message("B")]


def test_a_listening_destination_sends_to_the_receiver_that_connected_last(engine, start):
    start(0, 'greeting: "\\vHI\\x1c\\r"', role="listen")
    port = int(wait_until(lambda: re.search(r"out: listening on .*:(\d+)", engine.log))[1])
    with Peer.to(port) as first:
        engine.send(message("A"))
        assert [first.read(), first.read()] == [b"HI", message("A")]
        first.write(frame(ack(message("A"))))
        engine.journey("delivered")
        with Peer.to(port) as second:
            Peer.to(port).socket.close()  # A health check.
            engine.send(message("B"))
            assert [second.read(), second.read()] == [b"HI", message("B")]
            second.write(frame(ack(message("B"))))
            assert attempts(engine, 2) == [1, 1]
        assert first.read() is None


def test_a_receiver_that_closes_after_each_message_has_not_failed(engine, start, receiver):
    def answer_and_close(content, peer):
        peer.write(frame(ack(content)))
        peer.socket.close()
    sink, batch = receiver(answer_and_close), [message(number) for number in range(50)]
    pass_on(start(sink.port), *batch)
    assert attempts(engine, 50) == [1] * 50
    assert sink.messages == batch
    assert "waiting" not in engine.log


def test_a_receiver_that_closes_when_idle_has_not_failed(engine, start, receiver):
    sink = receiver()
    start(sink.port).send(message("A"))
    engine.journey("delivered")
    sink.peers[0].socket.shutdown(socket.SHUT_RDWR)
    engine.send(message("B"))
    assert attempts(engine, 2) == [1, 1]
    assert sink.ids() == ["A", "B"]


@pytest.mark.parametrize("keep_open, connections", [("true", 1), ("false", 3)])
def test_a_connection_is_kept_or_made_for_each_message(engine, start, receiver, keep_open, connections):
    sink = receiver()
    start(sink.port, f"keep_open: {keep_open}").send(*map(message, "ABC"))
    assert attempts(engine, 3) == [1, 1, 1]
    assert len(sink.peers) == connections


def test_after_a_timeout_the_same_bytes_go_on_a_new_connection(engine, start, listener):
    start(port_of(listener), "ack_timeout: 300ms").send(message("SECRET"), message("B"))
    for _ in range(2):
        with accept(listener) as peer:
            assert peer.read() == message("SECRET")
            peer.write(frame(ack(message("SECRET-OTHER"))))
            assert peer.read() is None
    assert engine.journey("waiting")[0]["code"] == "timeout"
    assert "no ACK within ack_timeout" in engine.log
    assert "SECRET" not in engine.log


def test_a_destination_may_choose_not_to_resend_after_a_timeout(engine, start, receiver):
    sink = receiver(lambda content, peer: None)
    start(sink.port, "ack_timeout: 100ms", "on_reply: [{code: timeout, action: set_aside}]").send(*map(message, "AB"))
    assert [row["attempts"] for row in engine.journey("set aside", 2)] == [1, 1]
    assert sorted(sink.wait_for(2)) == [message("A"), message("B")]


def test_a_repeated_ack_is_not_taken_for_the_next_messages(engine, start, listener):
    start(port_of(listener), policy="tries: 1").send(message("A"), message("B"))
    with accept(listener) as peer:
        peer.write(frame(ack(peer.read())))
        second = peer.read()
        peer.write(frame(ack(message("A"))) + frame(ack(second, "AE")))
        assert engine.journey("set aside")[0]["sent"] == message("B")


@pytest.mark.parametrize("options", ["", "match_control_id: false"])
def test_the_aa_after_a_ca_is_not_taken_for_the_next_messages(engine, start, listener, options):
    second = message("B", "PID|2")
    start(port_of(listener), options, "tries: 1").send(message("A"), second)
    with accept(listener) as peer:
        peer.write(frame(ack(peer.read(), "CA")))
        assert peer.read() == second
        peer.write(frame(ack(message("A"))) + frame(ack(second, "CR")))
        row = engine.journey("set aside")[0]
    assert (row["sent"], row["code"]) == (second, "CR")


def commit_and_refuse(content, peer):
    peer.write(frame(ack(content, "CA")))
    time.sleep(0.05)
    return ack(content, "AE" if b"|B|" in content else "AA", "no such patient")


@pytest.mark.parametrize("options", ["", "keep_open: false", "ack: application"])
def test_a_refusal_after_a_ca_sets_its_message_aside(engine, start, receiver, options):
    start(receiver(commit_and_refuse).port, options, "tries: 1").send(*map(message, "ABC"))
    row, = engine.journey("set aside")
    assert (row["message"], row["code"], row["detail"], row["attempts"]) == (2, "AE", "no such patient", 1)
    assert row["sent"] == message("B")
    assert [row["message"] for row in engine.journey("delivered", 2)] == [1, 3]


def test_a_refusal_after_the_last_ca_is_waited_for_at_stop_and_can_be_retried(engine, start, receiver):
    sink = receiver(commit_and_refuse)
    start(sink.port, policy="steps: [{set: {PID-3: '7'}}]").send(message("B"))
    sink.wait_for(1)
    engine.stop()
    assert engine.journey("set aside")[0]["sent"] == sink.messages[0]
    levity("queue", "retry", "test/out", "--data", engine.data)
    start(sink.port)
    assert len(sink.wait_for(2)) == 2


def test_a_refusal_that_comes_long_after_silence_sets_its_message_aside(engine, start, listener):
    start(port_of(listener), "ack_timeout: 100ms")
    engine.send(*(message(each, rest="P|2.5.1|||ER|ER") for each in "ABC"))
    with accept(listener) as peer:
        engine.journey("delivered", 3)
        peer.write(frame(ack(message("B"), "AR")))
        assert [row["message"] for row in engine.journey("set aside")] == [2]


def test_a_late_refusal_is_not_taken_for_an_earlier_message_with_the_same_id(engine, start, receiver):
    def refuse_the_corrected(content, peer):
        peer.write(frame(ack(content, "CA")))
        return ack(content, "AE") if b"corrected" in content else None
    start(receiver(refuse_the_corrected).port, "refusal_timeout: 10ms")
    sent = [("A", "NTE|1"), ("B", "NTE|1"), ("A", "NTE|corrected")]
    engine.send(*(message(*each, rest="P|2.5.1|||AL|ER") for each in sent))
    assert [row["message"] for row in engine.journey("set aside")] == [3]


def test_a_late_refusal_that_a_rule_accepts_stays_delivered(engine, start, receiver):
    start(receiver(commit_and_refuse).port, policy="on_reply: [{code: AE, action: accept}]").send(message("B"))
    wait_until(lambda: engine.journey("delivered")[0]["code"] == "AE")


def test_refusals_are_bounded_and_their_text_picks_the_action_but_is_not_logged(engine, start, receiver):
    replies = {"A": ("AE", "SECRET"), "B": ("AR", "SECRET"), "C": ("AR", "duplicate SECRET"), "D": ("AA", "")}
    sink = receiver(lambda content, peer: ack(content, *replies[field(content, "MSH", 10)]))
    start(sink.port, policy="on_reply: [{code: AR, text: duplicate, action: accept}]").send(*map(message, "ABCD"))
    engine.journey("delivered", 2)
    assert sink.ids() == list("AAABBBCD")
    assert [(row["code"], row["detail"]) for row in engine.journey("set aside", 2)] == [replies["A"], replies["B"]]
    assert "SECRET" not in engine.log


def test_an_ack_without_a_frame_is_reported_or_accepted(engine, start, receiver):
    sink = receiver(lambda content, peer: peer.write(ack(content)))
    start(sink.port, "ack_timeout: 300ms").send(message("A"))
    wait_until(lambda: f"{len(ack(message('A')))} bytes came outside any MLLP frame" in engine.log)
    engine.stop()
    start(sink.port, "accept_unframed: true")
    assert engine.journey("delivered")[0]["code"] == "AA"


def test_an_ack_may_end_in_a_lone_end_byte(engine, start, receiver):
    sink = receiver(lambda content, peer: peer.write(frame(ack(content))[:-1]))
    start(sink.port).send(message("A"), message("B"))
    assert attempts(engine, 2) == [1, 1]


def test_a_close_and_a_reset_without_an_ack_are_told_apart_and_the_message_is_sent_again(engine, start, listener):
    start(port_of(listener)).send(message("A"))
    with accept(listener) as peer:
        peer.read()
    with accept(listener) as peer:
        peer.socket.recv(1)  # Closing with bytes unread resets.
    with accept(listener) as peer:
        peer.write(frame(ack(peer.read())))
        assert attempts(engine, 1) == [3]
    assert re.search("the peer closed the connection.*the peer reset the connection", engine.log, re.DOTALL)


def test_a_message_that_was_not_all_written_can_be_refused_but_not_accepted(engine, start, listener):
    start(port_of(listener), policy="tries: 1").send(large("A"))
    for code in ("AA", "AR"):
        with accept(listener) as peer:
            peer.socket.recv(1000)
            peer.write(frame(ack(message("A"), code)))
    row = engine.journey("set aside")[0]
    assert (row["code"], row["attempts"]) == ("AR", 2)


def test_a_receiver_that_does_not_read_is_given_up_on(engine, start, listener):
    start(port_of(listener), "write_timeout: 100ms").send(large("A"))
    assert "write_timeout" in engine.journey("waiting")[0]["cause"]


def test_a_message_that_holds_the_end_bytes_is_not_sent(engine, receiver):
    sink = receiver()
    engine.channel(f"destinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}, tries: 1}}}}",
                   "frame_end: '03'")
    with engine.start().connect() as sender:
        sender.write(b"\x0b" + message("A", "NTE|1\x1c", "NTE|2") + b"\x03")
        assert engine.journey("set aside")[0]["code"] == "invalid"
    assert not sink.peers


def test_without_acks_the_write_delivers(engine, start, receiver):
    sink = receiver(lambda content, peer: None)
    start(sink.port, "ack: none").send(message("A"), message("B"))
    assert attempts(engine, 2) == [1, 1]
    assert sink.wait_for(2) == [message("A"), message("B")]


@pytest.mark.parametrize("closes", [False, True])
def test_silence_delivers_a_message_that_asks_for_no_ack(engine, start, receiver, closes):
    sink = receiver(lambda content, peer: peer.socket.close() if closes else None)
    options = "" if closes else "ack_timeout: 1s"
    start(sink.port, options).send(*(message(each, rest=UNASKED) for each in "ABC"))
    assert attempts(engine, 3) == [1, 1, 1]
    sink.wait_for(3)
    assert sink.ids() == list("ABC")


def test_silence_does_not_deliver_what_the_receivers_tcp_has_not_taken(engine, start, listener):
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    start(port_of(listener), "ack_timeout: 100ms").send(message("A", "NTE|" + "x" * 10_000, rest=UNASKED))
    assert engine.journey("waiting")[0]["code"] == "timeout"


def test_a_message_that_asks_only_for_refusals_waits_for_one(engine, start, receiver):
    def answer(content, _):
        time.sleep(0.1)
        return ack(content, "AE") if b"|B|" in content else None
    start(receiver(answer).port, "ack_timeout: 1s", "tries: 1")
    engine.send(*(message(each, rest="P|2.5.1|||ER|ER") for each in "AB"))
    assert [row["message"] for row in engine.journey("set aside")] == [2]


def test_a_repeated_ack_does_not_count_for_the_next_message_with_that_id(engine, start, listener):
    start(port_of(listener), "", "tries: 1").send(message("A"), message("A"))
    with accept(listener) as first:
        first.write(frame(ack(first.read())))
        with accept(listener) as second:
            second.write(frame(ack(second.read(), "AE")))
            assert [row["message"] for row in engine.journey("set aside")] == [2]


def test_a_receiver_that_answers_unasked_must_go_on_doing_so(engine, start, listener):
    start(port_of(listener)).send(message("A", rest=UNASKED), message("B", rest=UNASKED))
    with accept(listener) as peer:
        peer.write(frame(ack(peer.read())))
        peer.read()
    with accept(listener) as peer:
        peer.read()
    with accept(listener) as peer:
        peer.write(frame(ack(peer.read())))
        assert [row["code"] for row in engine.journey("delivered", 2)] == ["AA", "AA"]


def test_a_receiver_that_answers_unasked_need_not_answer_an_ack(engine, start, receiver):
    sink = receiver(lambda content, peer: None if b"|ACK|" in content else ack(content))
    pass_on(start(sink.port, "ack_timeout: 1s"), message("A", rest=UNASKED), ack(message("X")), message("B"))
    engine.journey("delivered", 3)
    assert sink.ids().count("R") == 1


def test_stopping_waits_for_the_ack_in_hand(engine, start, listener):
    start(port_of(listener)).send(message("A"), message("B"))
    with accept(listener) as peer, engine.connect() as idle:
        idle.send(message("C"))
        content = peer.read()
        engine.process.terminate()
        assert idle.read() is None
        peer.write(frame(ack(content)))
        assert peer.read() is None
    engine.stop()
    assert [row["sent"] for row in engine.journey("delivered")] == [message("A")]


@pytest.mark.parametrize("make", [message, large])
def test_stopping_gives_up_on_a_stuck_receiver_and_the_message_is_sent_again(engine, start, listener, receiver, make):
    engine.write("levity.yaml", "stop_timeout: 200ms")
    start(port_of(listener), "ack_timeout: 1h, write_timeout: 1h").send(make("A"))
    with accept(listener) as peer:
        peer.socket.recv(1)
        engine.stop()
    engine.write("levity.yaml", "stop_timeout: 10s")
    sink = receiver()
    start(sink.port)
    sink.wait_for(1)
    assert sink.ids() == ["A"]


def test_stopping_does_not_wait_for_a_receiver_to_connect(engine, start):
    engine.write("levity.yaml", "stop_timeout: 1h")
    start(0, "connect_timeout: 1h", role="listen").send(message("A"))
    wait_until(lambda: "out: listening" in engine.log)
    engine.stop()
    assert not engine.query("SELECT * FROM journey WHERE status = 'delivered'")
