"""What a user can rely on while the engine runs, stops and dies."""
import contextlib
import re
import threading
from pathlib import Path

import pytest

from harness import SANITIZED
from peers import ack, field, message, unused_port, wait_until


def to(port, options=""):
    return f"{{mllp: {{connect: '127.0.0.1:{port}'}}, {options}}}"


def control_id(content):
    return field(content, "MSH", 10)


class Feed:
    """A sender that repeats a message until it is acknowledged. Each has two results, with keys a to e."""

    def __init__(self):
        self.acknowledged = 0

    @staticmethod
    def keys(number):
        return "abcde"[number % 5], "abcde"[(number + 2) % 5]

    def send_next(self, peer):
        results = (f"OBX|1||{key}" for key in self.keys(self.acknowledged))
        reply = peer.send(message(self.acknowledged, *results))
        if reply is not None and field(reply, "MSA", 1) == "AA":
            self.acknowledged += 1
        return reply is not None

    def send_until_closed(self, peer):
        with peer, contextlib.suppress(OSError):
            while self.send_next(peer):
                pass

    def parts(self):
        return [f"{number}{key}" for number in range(self.acknowledged) for key in self.keys(number)]


@pytest.mark.parametrize("end, repeats_per_lane", [("stop", 0), ("kill", 1)])
def test_ending_under_load_loses_nothing_and_keeps_the_order(engine, receiver, end, repeats_per_lane):
    rounds, lanes = 6, 3
    plain, keyed = receiver(), receiver()
    picky = receiver(lambda content, _: ack(content, "AE" if control_id(content).endswith("7c") else "AA"))
    engine.channel(f"""
        steps:
          - dedupe: ${{MSH-10}}
          - split: OBX
          - set: {{MSH-10: '${{MSH-10}}${{OBX-3}}', MSH-8: '${{uuid()}} ${{now()}}'}}
        destinations:
          plain: {to(plain.port)}
          keyed: {to(keyed.port, f"order_by: OBX-3, lanes: {lanes}")}
          picky: {to(picky.port, "tries: 1")}
    """)
    feed = Feed()
    for turn in range(rounds):
        sending = threading.Thread(target=feed.send_until_closed, args=[engine.start().connect()])
        sending.start()
        plain.wait_for(len(plain.messages) + 30 + 20 * turn)
        getattr(engine, end)()
        sending.join()
    with engine.start().connect() as peer:
        assert feed.send_next(peer)

    parts = feed.parts()
    refused = [part for part in parts if part.endswith("7c")]
    engine.journey("delivered", 3 * len(parts) - len(refused))
    for sink, count, order in (plain, 1, None), (picky, 1, None), (keyed, lanes, lambda part: part[-1]):
        firsts = list(dict.fromkeys(sink.ids()))
        assert firsts == parts if order is None else sorted(firsts, key=order) == sorted(parts, key=order)
        assert len(sink.messages) - len(parts) <= rounds * count * repeats_per_lane
        assert len(set(sink.messages)) == len(parts), "a repeat has the same bytes"
    assert [control_id(row["sent"]) for row in engine.journey("set aside", len(refused))] == refused


def test_a_destination_that_is_down_holds_up_only_itself(engine, receiver):
    port, healthy = unused_port(), receiver()
    engine.channel(f"destinations: {{down: {to(port, 'tries: 1')}, healthy: {to(healthy.port)}}}")
    messages = [message(number) for number in range(20)]
    engine.start().send(*messages)

    assert healthy.wait_for(20) == messages
    wait_until(lambda: engine.journey("waiting")[0]["attempts"] > 3)
    engine.kill()
    engine.start()
    assert receiver(port=port).wait_for(20) == messages


def test_a_slow_key_does_not_hold_up_other_lanes(engine, receiver):
    sink = receiver(lambda content, _: ack(content, "AR" if control_id(content) == "0" else "AA"))
    engine.channel(f"destinations: {{out: {to(sink.port, 'order_by: PID-3, on_reply: [{action: hold}]')}}}")
    engine.start().send(message(0, "PID|1||0"), message("behind", "PID|1||0"),
                        *(message(key, f"PID|1||{key}") for key in range(1, 12)))

    assert engine.journey("delivered")
    assert "behind" not in sink.ids()


def test_by_default_a_refused_message_is_tried_three_times_and_set_aside(engine, receiver):
    sinks = {code: receiver(lambda content, _, code=code: ack(content, code if b"|bad|" in content else "AA", "why"))
             for code in ("AE", "AR")}
    engine.channel(f"destinations: {{AE: {to(sinks['AE'].port)}, AR: {to(sinks['AR'].port)}}}")
    engine.start().send(message("bad"), message("good"))

    engine.journey("delivered", 2)
    assert [sink.ids() for sink in sinks.values()] == [["bad", "bad", "bad", "good"]] * 2
    assert {(row["queue"], row["code"], row["attempts"], row["detail"]) for row in engine.journey("set aside", 2)} == {
        ("test/AE", "AE", 3, "why"), ("test/AR", "AR", 3, "why")}


def test_replies_choose_their_action(engine, receiver):
    replies = {"1": [("AR", "Duplicate id")], "2": [("AE", "")], "3": [("AR", "busy")] * 4 + [("AA", "")]}
    sink = receiver(lambda content, _: ack(content, *replies[control_id(content)].pop(0)))
    rules = ("on_reply: [{code: AR, text: '(?i)duplicate', action: accept}, {code: AR, action: hold},"
             " {code: AE, action: set_aside}]")
    engine.channel(f"destinations: {{out: {to(sink.port, rules)}}}")
    engine.start().send(message(1), message(2), message(3))

    assert [(row["message"], row["attempts"]) for row in engine.journey("delivered", 2)] == [(1, 1), (3, 5)]
    assert [(row["message"], row["attempts"]) for row in engine.journey("set aside")] == [(2, 1)]


def test_a_sick_receiver_gets_no_more_set_aside_even_after_a_restart(engine, receiver):
    refused = set(map(str, range(1, 9)))
    sink = receiver(lambda content, _: ack(content, "AE" if control_id(content) in refused else "AA"))
    engine.channel(f"destinations: {{out: {to(sink.port, 'tries: 1')}}}")
    engine.start().send(*map(message, range(1, 9)))
    wait_until(lambda: "seems sick" in engine.log)
    engine.kill()
    engine.start()
    wait_until(lambda: "seems sick" in engine.log)
    assert set(sink.ids()) == set("123456")

    refused -= {"6", "8"}

    assert [row["message"] for row in engine.journey("delivered", 2)] == [6, 8]
    assert [row["message"] for row in engine.journey("set aside")] == [1, 2, 3, 4, 5, 7]


@pytest.mark.parametrize("from_store", [False, True])
def test_bytes_that_no_step_changed_go_out_as_they_came(engine, receiver, from_store):
    sink = receiver()
    odd = message(1, "PID|1||42^^^||A\\.br\\B\\X0d\\ \\ lone||||", "ZZZ|\"\"|~~|") + b"NTE|\xff\x00\xe9|\r"
    channel = f"destinations: {{out: {to(sink.port, 'steps: [{set: {MSH-5: NEW}}]')}}}"
    engine.channel(channel + ("\nstart: paused" if from_store else ""))
    engine.start().send(odd, message(2).replace(b"\r", b"\r\n"))
    if from_store:
        engine.kill()
        engine.channel(channel)
        engine.start()

    assert sink.wait_for(2) == [content.replace(b"|EHR|", b"|NEW|") for content in (odd, message(2))]


def test_stop_waits_for_the_reply_to_the_message_in_hand(engine, receiver):
    sink = receiver(lambda content, _: wait_until(lambda: "stopping" in engine.log) and ack(content))
    engine.channel(f"destinations: {{out: {to(sink.port)}}}")
    engine.start().send(message(1), message(2))
    sink.wait_for(1)

    engine.stop()

    assert [row["sent"] for row in engine.journey("delivered")] == sink.messages


def test_stop_gives_up_on_a_reply_that_never_comes(engine, receiver):
    sink = receiver(lambda *_: None)
    engine.write("levity.yaml", "stop_timeout: 100ms")
    engine.channel(f"destinations: {{out: {to(sink.port, 'tries: 1')}}}")
    engine.start().send(message(1))
    sink.wait_for(1)

    engine.stop()

    assert "stop_timeout has passed" in engine.log
    sink.answer = lambda content, _: ack(content)
    engine.start().journey("delivered")
    assert sink.ids() == ["1", "1"]


@pytest.mark.skipif(SANITIZED, reason="sanitizers keep memory that was freed")
def test_memory_does_not_grow_with_a_backlog(engine, receiver):
    def peak_mebibytes():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{engine.process.pid}/status").read_text())[1]) / 1024

    port, count = unused_port(), 1000
    engine.channel(f"destinations: {{out: {to(port, 'steps: [{delete: ZPD}]')}}}")
    engine.start().send(*(message(number, "ZPD|" + "x" * 256 * 1024) for number in range(count)))
    assert peak_mebibytes() < 125, "half of the backlog"
    engine.stop()
    sink = receiver(port=port)
    engine.start()
    sink.wait_for(count)

    assert sink.ids() == list(map(str, range(count)))
    assert peak_mebibytes() < 125


def test_the_store_keeps_each_journey_and_its_content_once(engine, receiver):
    sink, changing = receiver(), "steps: [{set: {MSH-5: NEW}}]"
    engine.channel(f"""
        destinations:
          a: {to(sink.port)}
          b: {to(sink.port, changing)}
          c: {to(sink.port, changing)}
          d: {to(sink.port, "steps: [{filter: 'false'}]")}
    """)
    engine.start().send(message(1))

    changed = message(1).replace(b"|EHR|", b"|NEW|")
    rows = engine.journey("delivered", 3)
    assert {row["queue"]: row["sent"] for row in rows} == {"test/a": message(1), "test/b": changed, "test/c": changed}
    for row in rows:
        assert (row["came_in"], row["reply"], row["attempts"]) == (message(1), ack(message(1)), 1)
        assert "2000" < row["received"] <= row["last_tried"]
    assert [(row["queue"], row["sent"]) for row in engine.journey("filtered")] == [("test/d", None)]
    assert [row["content"] for row in engine.query("SELECT content FROM output")] == [changed]


def test_logs_carry_ids_and_causes_while_details_are_stored(engine, receiver):
    sink = receiver(lambda content, _: ack(content, "AE", "unknown patient Okafor"))
    engine.write("Okafor", "in the way of a folder")
    engine.channel(f"""
        destinations:
          refuses: {to(sink.port, "tries: 1")}
          fails: {to(sink.port, "steps: [{set: {PID-1: '${number(PID-5)}'}}]")}
          unordered: {to(sink.port, "order_by: number(PID-5)")}
          blocked: {{file: {{path: '${{PID-5}}/${{MSH-10}}'}}}}
    """)
    with engine.start().connect() as sender:
        sender.send(message("Okafor", "PID|1||||Okafor"))
        sender.send(b"Okafor")

    assert all("Okafor" in row["detail"] for row in engine.journey("set aside", 3) + engine.journey("waiting"))
    engine.stop()
    assert engine.log.count("message 1 is set aside") == 3
    assert "Okafor" not in engine.log


def test_core_dumps_are_off(engine):
    engine.channel()
    limits = Path(f"/proc/{engine.start().process.pid}/limits").read_text()
    assert re.search(r"Max core file size +0 +0 ", limits)
