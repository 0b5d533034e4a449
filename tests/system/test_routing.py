"""Messages and responses that go from one channel into another."""
import itertools
import random
import threading
import time

import pytest

from harness import levity
from peers import ack, field, frame, message, wait_until


def inner(engine, name, rest):
    engine.write(f"channels/{name}.yaml", "source: {channel: }\n" + rest)


def to_port(port, options=""):
    return f"destinations: {{out: {{mllp: {{connect: '127.0.0.1:{port}'}}, {options}}}}}"


def test_a_message_crosses_channels_and_can_be_traced_back(engine, receiver):
    sink = receiver()
    engine.channel("destinations: {next: {channel: middle}}")
    inner(engine, "middle", "destinations: {on: {channel: last}}")
    inner(engine, "last", "steps: [{set: {PID-4: '${meta.from} ${meta.parent} ${meta.peer}'}}]\n" + to_port(sink.port))
    engine.start().send(message("A"))
    assert field(sink.wait_for(1)[0], "PID", 4).startswith("middle/on 2 127.0.0.1:")
    assert [(row["message"], row["parent"], row["queue"]) for row in engine.journey("delivered", 3)] == [
        (1, None, "test/next"), (2, 1, "middle/on"), (3, 2, "last/out")]


def test_two_destinations_and_equal_parts_each_arrive(engine, receiver):
    sink = receiver()
    engine.channel("steps: [{split: OBX}]\ndestinations: {one: {channel: last}, two: {channel: last}}")
    inner(engine, "last", to_port(sink.port))
    engine.start().send(message("A", "OBX|1", "OBX|1"))
    assert len(sink.wait_for(4)) == 4


def test_through_crashes_each_message_is_stored_once_and_in_order(engine):
    engine.channel("destinations: {next: {channel: last}}")
    inner(engine, "last", "")
    numbers, chance = itertools.count(), random.Random(1)

    def load():
        try:
            with engine.connect() as sender:
                while sender.send(message(next(numbers))):
                    pass
        except OSError:
            pass

    def stored(channel):
        return [row[0] for row in engine.query(
            "SELECT content FROM message m JOIN queue q ON q.id = m.channel WHERE name = ? ORDER BY m.id", channel)]
    for _ in range(5):
        before = len(engine.start().query("SELECT id FROM message"))
        sender = threading.Thread(target=load)
        sender.start()
        wait_until(lambda: len(engine.query("SELECT id FROM message")) > before + 20)
        time.sleep(chance.random() * 0.05)
        engine.kill()
        sender.join()
    engine.start()
    wait_until(lambda: not engine.query("SELECT 1 FROM ticket"))
    assert stored("last") == stored("test")


def test_a_message_in_another_format_is_set_aside_with_the_cause(engine):
    engine.channel("destinations: {next: {channel: last, tries: 1}}")
    inner(engine, "last", "format: json")
    engine.start().send(message("A"))
    assert "the message is hl7, and the channel `last` takes json" in engine.journey("set aside")[0]["cause"]


def test_messages_wait_for_a_channel_that_is_not_enabled(engine, receiver):
    sink = receiver()
    engine.channel("destinations: {next: {channel: last}}")
    inner(engine, "last", "enabled: false")
    engine.start().send(message("A"))
    wait_until(lambda: "the channel `last` is not enabled" in engine.log)
    engine.stop()
    inner(engine, "last", to_port(sink.port))
    engine.start()
    assert sink.wait_for(1) == [message("A")]


def test_the_last_response_to_each_message_goes_through_steps_into_another_channel(engine, receiver):
    ehr, sink = receiver(lambda content, _: ack(content, "AE" if b"|B|" in content else "AA")), receiver()
    steps = "[{build: {hl7: 'MSH|^~\\&|||||||ORU|${MSA-2}-${meta.code}-${var.mrn}|P|2.5.1'}}]"
    engine.channel("steps: [{set: {var.mrn: '${PID-3}'}}]\n" +
                   to_port(ehr.port, f"retry_delay: 1ms, response: {{channel: last, steps: {steps}}}"))
    inner(engine, "last", to_port(sink.port))
    engine.start().send(*map(message, "ABC"))
    sink.wait_for(3)
    assert sink.ids() == ["A-AA-42", "B-AE-42", "C-AA-42"]
    assert ehr.ids() == list("ABBBC")


def test_nothing_is_sent_while_its_response_could_go_nowhere(engine, receiver):
    ehr = receiver()
    engine.channel(to_port(ehr.port, "response: {channel: last}"))
    inner(engine, "last", "enabled: false")
    engine.start().send(message("A"))
    assert "`last` is not enabled" in engine.journey("waiting")[0]["cause"]
    assert not ehr.peers


def test_the_response_is_the_application_ack_where_the_header_asks_for_one(engine, receiver):
    def commit_first(content, peer):
        peer.write(frame(ack(content, "CA")))
        return ack(content)
    engine.channel(to_port(receiver(commit_first).port, "response: {channel: last}"), "ack: original")
    inner(engine, "last", "")
    engine.start().send(message("A", rest="P|2.5.1|||AL|AL"))
    assert engine.journey("filtered")[0]["came_in"] == ack(message("A"))


def test_a_response_that_fails_its_steps_is_kept_and_its_message_stays_delivered(engine, receiver):
    engine.channel(to_port(receiver().port, "response: {channel: last, steps: [{set: {MSA-3: '${required(ERR-1)}'}}]}"))
    inner(engine, "last", "")
    engine.start().send(message("A"))
    row, = engine.journey("rejected")
    assert (row["queue"], row["parent"], row["came_in"]) == ("last", 1, ack(message("A")))
    assert engine.journey("delivered")[0]["message"] == 1


@pytest.mark.parametrize("back", ["{channel: first}", "{mllp: {connect: 'a:1'}, response: {channel: first}}"])
def test_a_loop_is_refused(engine, back):
    inner(engine, "first", "destinations: {next: {channel: second}}")
    inner(engine, "second", f"destinations: {{back: {back}}}")
    assert "these channels form a loop: first -> second -> first" in levity("check", engine.root, status=1).err


@pytest.mark.parametrize("target, cause", [("lats", "there is no channel `lats`"),
                                           ("test", "takes no messages from other channels")])
def test_a_target_must_be_a_channel_that_takes_messages(engine, target, cause):
    engine.channel()
    inner(engine, "last", f"destinations: {{next: {{channel: {target}}}}}")
    assert cause in levity("check", engine.root, status=1).err


def test_one_file_that_needs_another_can_be_checked_but_not_run(engine):
    path = engine.channel("destinations: {next: {channel: last}}")
    levity("check", path)
    assert "run the configuration's whole folder" in levity("run", path, "--data", engine.data, status=1).err
