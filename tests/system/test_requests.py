"""Channels that answer requests over MLLP."""
import socket
import threading
import time

import pytest

from harness import levity
from peers import PATIENCE, ack, field, frame, message, unused_port, wait_until


def query(control_id, mrn="42"):
    return message(control_id, f"QPD|Q22|T1|{mrn}", kind="QBP^Q22")


def respond(content, _peer=None):
    return ack(content).replace(b"|ACK|", b"|RSP^K22|") + f"PID|1||{field(content, 'QPD', 3)}||Example^Pat\r".encode()


def result(answer):
    return field(answer, "MSA", 1), field(answer, "MSA", 2)


@pytest.fixture
def start(engine):
    """Starts a channel that is answered from a port. `others` are more destinations."""
    def run(port, reply="", rest="", others="", options=""):
        engine.channel(f"reply: {{from: ehr, {reply}}}\n{rest}\n"
                       f"destinations: {{ehr: {{mllp: {{connect: '127.0.0.1:{port}'}}, {options}}}, {others}}}")
        return engine.start()
    return run


def audit(sink):
    return f"audit: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}"


def test_a_query_is_answered_with_the_bytes_of_the_response(engine, start, receiver):
    with start(receiver(respond).port).connect() as client:
        assert client.send(query("Q1")) == respond(query("Q1"))
    rows = {row["queue"]: row for row in engine.journey("delivered", 2)}
    assert rows["test"]["sent"] == rows["test/ehr"]["reply"] == respond(query("Q1"))


def test_steps_run_on_the_response_and_see_the_variables_of_the_request(engine, start, receiver):
    start(receiver(respond).port, "steps: [{set: {PID-4: '${var.asker}-${meta.code}'}}]",
          "steps: [{set: {var.asker: '${MSH-3}', MSH-10: other}}]")
    with engine.connect() as client:
        answer = client.send(query("Q1"))
    assert field(answer, "PID", 4) == "LAB-AA"
    assert result(answer) == ("AA", "Q1")


def test_steps_alone_can_make_the_answer_while_destinations_get_the_request(engine, receiver):
    sink = receiver()
    engine.channel(f"""
        reply:
          steps:
            - build:
                hl7: |
                  MSH|^~\\&|||||||RSP^K22|1|P|2.5.1
                  MSA|AA|${{MSH-10}}
                  PID|1||${{QPD-3}}
        destinations: {{{audit(sink)}}}""")
    with engine.start().connect() as client:
        assert field(client.send(query("Q1", "77")), "PID", 3) == "77"
    assert sink.wait_for(1) == [query("Q1", "77")]


def test_a_commit_ack_from_downstream_is_not_the_answer(engine, start, receiver):
    def commit_first(content, peer):
        peer.write(frame(ack(content, "CA")))
        return respond(content)
    with start(receiver(commit_first).port).connect() as client:
        assert field(client.send(query("Q1")), "PID", 3) == "42"


@pytest.mark.parametrize("steps, status", [("filter: QPD-3 != '42'", "filtered"),
                                           ("set: {QPD-4: '${required(QPD-9)}'}", "rejected")])
def test_a_request_that_is_filtered_or_fails_gets_ae_and_goes_nowhere(engine, start, receiver, steps, status):
    ehr, sink = receiver(respond), receiver()
    with start(ehr.port, rest=f"steps:\n  - {steps}", others=audit(sink)).connect() as client:
        assert result(client.send(query("Q1"))) == ("AE", "Q1")
    engine.journey(status)
    engine.stop()
    assert ehr.messages == sink.messages == []


def test_a_refusal_is_passed_on_and_not_tried_again(engine, start, receiver):
    ehr = receiver(lambda content, _: ack(content, "AE", "no such patient"))
    with start(ehr.port, options="retry_delay: 1ms").connect() as client:
        assert field(client.send(query("Q1")), "MSA", 3) == "no such patient"
        client.send(query("Q2"))
    assert ehr.ids() == ["Q1", "Q2"]


def test_a_request_whose_destination_is_down_is_never_sent_later(engine, start, receiver):
    port, sink = unused_port(), receiver()
    with start(port, others=audit(sink)).connect() as client:
        assert result(client.send(query("Q1"))) == ("AR", "Q1")
    engine.stop()
    levity("queue", "retry", "test/ehr", "--data", engine.data)
    ehr = receiver(respond, port)
    with engine.start().connect() as client:
        assert result(client.send(query("Q2"))) == ("AA", "Q2")
    assert sink.wait_for(1) == ehr.messages == [query("Q2")]


def test_a_late_response_is_not_given_to_the_next_request(engine, start, receiver):
    timed_out = threading.Event()

    def late_at_first(content, _):
        timed_out.wait(PATIENCE)
        return respond(content)
    with start(receiver(late_at_first).port, "timeout: 1s").connect() as client:
        answer = client.send(query("Q1", "1"))
        assert result(answer) == ("AR", "Q1") and "timeout" in field(answer, "MSA", 3)
        timed_out.set()
        assert field(client.send(query("Q2", "2")), "PID", 3) == "2"


def test_requests_that_a_crash_left_are_not_sent_even_once_the_channel_has_no_reply(engine, start, receiver):
    mute, ehr = receiver(lambda *_: None), receiver()
    with start(mute.port, "timeout: 1m").connect() as first, engine.connect() as second:
        first.write(frame(query("Q1")))
        mute.wait_for(1)
        second.write(frame(query("Q2")))
        wait_until(lambda: len(engine.query("SELECT id FROM message")) == 2)
        engine.kill()
    engine.channel(f"destinations: {{ehr: {{mllp: {{connect: '127.0.0.1:{ehr.port}'}}}}}}")
    engine.start().send(message("M3"))
    assert ehr.wait_for(1) == [message("M3")]


def test_what_was_acknowledged_before_the_channel_had_a_reply_is_still_delivered(engine, start, receiver):
    ehr = receiver(respond)
    engine.channel(f"start: paused\ndestinations: {{ehr: {{mllp: {{connect: '127.0.0.1:{ehr.port}'}}}}}}")
    engine.start().send(query("M1"))
    engine.stop()
    start(ehr.port)
    assert ehr.wait_for(1) == [query("M1")]


def test_an_answered_request_reaches_the_other_destinations_through_a_crash(engine, start, receiver):
    port = unused_port()
    others = f"audit: {{mllp: {{connect: '127.0.0.1:{port}'}}}}"
    with start(receiver(respond).port, others=others).connect() as client:
        assert result(client.send(query("Q1"))) == ("AA", "Q1")
        engine.kill()
    sink = receiver(port=port)
    engine.start()
    assert sink.wait_for(1) == [query("Q1")]


def test_requests_run_side_by_side_and_reach_other_destinations_in_order(engine, start, receiver):
    together, sink = threading.Barrier(4), receiver()

    def when_all_have_come(content, _):
        together.wait(PATIENCE)
        time.sleep(0.01 * (4 - int(field(content, "MSH", 10))))
        return respond(content)
    ehr = receiver(when_all_have_come)
    start(ehr.port, "concurrency: 4, timeout: 30s", others=audit(sink))
    clients = [engine.connect() for _ in range(4)]
    for number, client in enumerate(clients):
        client.write(frame(query(number, number)))
        ehr.wait_for(number + 1)
    for number, client in enumerate(clients):
        with client:
            assert field(client.read(), "PID", 3) == str(number)
    sink.wait_for(4)
    assert sink.ids() == list("0123")


def test_a_sender_that_runs_ahead_gets_its_answers_in_order(engine, start, receiver):
    with start(receiver(respond).port, "concurrency: 4").connect() as client:
        client.write(b"".join(map(frame, [query("Q1"), b"nonsense", query("Q2") + query("Q3"), query("Q4")])))
        assert [result(client.read()) for _ in range(4)] == [("AA", "Q1"), ("AR", ""), ("AR", "Q2"), ("AA", "Q4")]


def test_a_request_that_failed_is_no_duplicate_when_it_comes_again(engine, start, receiver):
    codes = iter(["AR", "AA"])
    ehr = receiver(lambda content, _: ack(content, next(codes)))
    with start(ehr.port, rest="steps: [{dedupe: {key: '${MSH-10}'}}]").connect() as client:
        assert [result(client.send(query("Q1")))[0] for _ in range(3)] == ["AR", "AA", "AE"]


def test_stopping_answers_the_request_in_hand_and_refuses_those_behind_it(engine, start, receiver):
    def once_stopping(content, _):
        wait_until(lambda: "stopping" in engine.log)
        time.sleep(0.2)
        return respond(content)
    ehr = receiver(once_stopping)
    with start(ehr.port).connect() as first, engine.connect() as second:
        first.write(frame(query("Q1")))
        ehr.wait_for(1)
        second.write(frame(query("Q2")))
        wait_until(lambda: len(engine.query("SELECT id FROM message")) == 2)
        engine.stop()
        assert [result(first.read()), result(second.read())] == [("AA", "Q1"), ("AR", "Q2")]
    assert ehr.ids() == ["Q1"]


def test_what_another_destination_sets_aside_can_be_retried(engine, start, receiver):
    codes = iter(["AE", "AA"])
    ehr, sink = receiver(respond), receiver(lambda content, _: ack(content, next(codes)))
    with start(ehr.port, others=audit(sink)[:-1] + ", tries: 1}").connect() as client:
        client.send(query("Q1"))
    engine.journey("set aside")
    engine.stop()
    levity("queue", "retry", "test/audit", "--data", engine.data)
    engine.start()
    assert (len(sink.wait_for(2)), ehr.ids()) == (2, ["Q1"])


def test_a_request_that_a_crash_left_does_not_become_the_work_of_a_disabled_destination(engine, start, receiver):
    mute, sink = receiver(lambda *_: None), receiver()
    with start(mute.port, "timeout: 1m", others=audit(sink)).connect() as client:
        client.write(frame(query("Q1")))
        mute.wait_for(1)
        engine.kill()
    start(mute.port, others=audit(sink)[:-1] + ", enabled: false}")
    assert "may have been sent" in engine.journey("rejected")[0]["cause"]
    assert engine.query("SELECT * FROM ticket") == []


def test_a_request_that_was_read_is_not_sent_again_when_the_receiver_closes(engine, start, receiver):
    ehr = receiver(lambda content, peer: peer.socket.close() if b"|Q2|" in content else respond(content))
    with start(ehr.port).connect() as client:
        assert [result(client.send(query(each)))[0] for each in ("Q1", "Q2", "Q3")] == ["AA", "AR", "AA"]
    assert ehr.ids() == ["Q1", "Q2", "Q3"]


def test_a_receiver_may_close_after_each_response(engine, start, receiver):
    def respond_and_close(content, peer):
        peer.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
        peer.write(frame(respond(content)))
        peer.socket.close()
    with start(receiver(respond_and_close).port).connect() as client:
        assert {result(client.send(query(each)))[0] for each in range(20)} == {"AA"}


def test_a_request_that_hangs_holds_up_no_others(engine, start, receiver):
    codes = iter(["AR", "AA"])
    ehr = receiver(lambda content, _: None if b"|Q0|" in content else ack(content, next(codes)))
    start(ehr.port, "concurrency: 2, timeout: 1m", options="steps: [{dedupe: {key: '${MSH-10}'}}]")
    with engine.connect() as slow, engine.connect() as client:
        slow.write(frame(query("Q0")))
        ehr.wait_for(1)
        assert [result(client.send(query("Q1")))[0] for _ in range(3)] == ["AR", "AA", "AE"]
        engine.journey("filtered")
        ehr.close()


def test_a_response_to_another_message_is_never_the_answer(engine, receiver):
    ehr = receiver(lambda *_: respond(query("other")))
    engine.channel(f"""
        reply: {{from: ehr}}
        destinations:
          ehr:
            mllp: {{connect: '127.0.0.1:{ehr.port}', ack_timeout: 200ms}}
            on_reply: [{{code: timeout, action: accept}}]""")
    with engine.start().connect() as client:
        assert b"PID" not in client.send(query("Q1"))


def test_a_paused_channel_refuses_requests(engine, start, receiver):
    with start(receiver(respond).port, rest="start: paused").connect() as client:
        assert "paused" in field(client.send(query("Q1")), "MSA", 3)


@pytest.mark.parametrize("rest, cause", [
    ("reply: {from: ehr}\ndestinations: {her: {mllp: {connect: 'a:1'}}}", "there is no destination `ehr`"),
    ("reply: {from: out}\ndestinations: {out: {file: {path: a, exists: append}}}", "gets no response"),
    ("reply: {format: json}", "needs `from`"),
])
def test_check_refuses_a_reply_that_cannot_work(engine, rest, cause):
    assert cause in levity("check", engine.channel(rest), status=1).err
