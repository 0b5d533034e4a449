"""Queues as the configuration changes, and the commands that settle them."""
import json
import shlex

import pytest

from harness import levity
from peers import ack, field, message, wait_until

PAUSED = "start: paused"


@pytest.fixture
def sink(receiver):
    return receiver()


def configure(engine, sink, channel="", name="test", **destinations):
    """Each destination writes its name in MSH-6 and sends to `sink`, unless its options have `steps`."""
    lines = [channel, "destinations:"]
    for key, options in destinations.items():
        steps = "" if "steps" in options else f"steps: [{{set: {{MSH-6: {key}}}}}], "
        lines.append(f"  {key}: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}, {steps}{options}}}")
    return engine.channel("\n".join(lines), name=name)


def restart(engine, *arguments, **destinations):
    if engine.process:
        engine.stop()
    configure(engine, *arguments, **destinations)
    return engine.start()


def got(sink, destination):
    return [field(each, "MSH", 10) for each in list(sink.messages) if field(each, "MSH", 6) == destination]


def queue(engine, *arguments, status=0):
    return levity("queue", *arguments, "--data", engine.data, status=status)


def counts(engine):
    rows = map(json.loads, queue(engine, "list", "--json").out.splitlines())
    return {row["queue"]: (row["waiting"], row["set_aside"]) for row in rows}


def await_tickets(engine, name, count):
    sql = "SELECT 1 FROM ticket JOIN queue ON id = queue WHERE name = ?"
    wait_until(lambda: len(engine.query(sql, name)) == count, f"{count} tickets in {name}")


def follow_advice(engine, case, new_name=""):
    """Starts the engine, expects a refusal, and runs each command that it prints for that case."""
    refusal = levity("run", engine.root, "--data", engine.data, status=1).err
    assert "no longer configured" in refusal
    commands = [line.split(":", 1)[1] for line in refusal.splitlines() if line.startswith(f"  if it {case}:")]
    for command in dict.fromkeys(commands):
        levity(*shlex.split(command.replace("NEW-NAME", new_name))[1:])


@pytest.mark.parametrize("in_channel", [True, False])
def test_a_fixed_mapping_applies_to_what_is_queued(engine, sink, in_channel):
    def start(value, options):
        steps = f"steps: [{{set: {{MSH-6: {value}}}}}]"
        channel, own = (steps, "steps: []") if in_channel else ("", steps)
        return restart(engine, sink, channel, out=f"{own}, {options}")

    start("wrong", PAUSED).send(message(1), message(2))
    await_tickets(engine, "test/out", 2)
    start("right", "").journey("delivered", 2)

    assert (got(sink, "wrong"), got(sink, "right")) == ([], ["1", "2"])


def test_a_new_destination_starts_with_new_messages(engine, sink):
    restart(engine, sink, PAUSED, old="").send(message(1))
    restart(engine, sink, old="", new="").send(message(2))

    engine.journey("delivered", 3)
    assert (got(sink, "old"), got(sink, "new")) == (["1", "2"], ["2"])


def test_old_lanes_drain_before_a_new_order_by_begins(engine, sink):
    for first, order in (0, "order_by: MSH-10"), (10, "order_by: MSH-10, lanes: 2"):
        restart(engine, sink, out=f"{order}, {PAUSED}").send(*map(message, range(first, first + 10)))
        await_tickets(engine, "test/out", first + 10)
    restart(engine, sink, out="").send(message(20), message(21))

    engine.journey("delivered", 22)
    numbers = list(map(int, got(sink, "out")))
    assert sorted(numbers[:10]) + sorted(numbers[10:20]) + numbers[20:] == list(range(22))


@pytest.mark.parametrize("channel", ["", PAUSED], ids=["passed on", "still with the channel"])
def test_a_disabled_destination_keeps_what_it_had_and_gets_no_more(engine, sink, channel):
    restart(engine, sink, channel, out=PAUSED, other="").send(message(1), message(2))
    await_tickets(engine, "test" if channel else "test/out", 2)
    restart(engine, sink, out="enabled: false", other="").send(message(3))
    engine.journey("delivered", 3)
    assert (got(sink, "out"), counts(engine)["test/out"]) == ([], (2, 0))

    restart(engine, sink, out="", other="").send(message(4))

    engine.journey("delivered", 7)
    assert got(sink, "out") == ["1", "2", "4"]


def test_a_message_that_no_destination_is_enabled_for_is_set_aside(engine, sink):
    restart(engine, sink, out="enabled: false").send(message(1))
    assert [row["queue"] for row in engine.journey("set aside")] == ["test"]
    engine.stop()

    queue(engine, "retry", "test")

    restart(engine, sink, out="").journey("delivered")
    assert got(sink, "out") == ["1"]


def test_a_disabled_channel_neither_listens_nor_delivers(engine, sink):
    restart(engine, sink, PAUSED, out="").send(message(1))
    restart(engine, sink, "enabled: false", out="").stop()
    assert "listening" not in engine.log
    assert counts(engine) == {"test": (1, 0), "test/out": (1, 0)}

    restart(engine, sink, out="").journey("delivered")
    assert got(sink, "out") == ["1"]


def test_an_empty_queue_can_be_removed(engine, sink):
    restart(engine, sink, out="", other="").send(message(1))
    engine.journey("delivered", 2)
    restart(engine, sink, other="")
    assert counts(engine) == {"test": (0, 0), "test/other": (0, 0)}


@pytest.mark.parametrize("channel", ["", PAUSED], ids=["passed on", "still with the channel"])
class TestAQueueThatIsNotEmpty:
    @pytest.fixture(autouse=True)
    def backlog(self, engine, sink, channel):
        engine.data = engine.data.with_name("it's data")
        restart(engine, sink, channel, out=PAUSED).send(message(1), message(2))
        await_tickets(engine, "test" if channel else "test/out", 2)
        engine.stop()

    def test_follows_its_renamed_destination(self, engine, sink):
        configure(engine, sink, ehr="")
        follow_advice(engine, "was renamed", "ehr")
        engine.start().journey("delivered", 2)
        assert got(sink, "ehr") == ["1", "2"]

    def test_follows_its_renamed_channel(self, engine, sink):
        configure(engine, sink, "name: lab", out="")
        follow_advice(engine, "was renamed", "lab")
        assert {row["queue"] for row in engine.start().journey("delivered", 2)} == {"lab/out"}

    def test_is_set_aside_with_its_destination_and_can_come_back(self, engine, sink):
        configure(engine, sink, other="")
        follow_advice(engine, "is gone")
        engine.start().stop()
        assert counts(engine)["test/out"] == (0, 2)
        assert "start the engine with it once" in queue(engine, "retry", "test/out", status=1).err

        restart(engine, sink, out="").stop()
        queue(engine, "retry", "test/out")
        engine.start().journey("delivered", 2)
        assert got(sink, "out") == ["1", "2"]

    def test_is_set_aside_with_its_channel(self, engine, sink):
        configure(engine, sink, "name: another", out="")
        follow_advice(engine, "is gone")
        assert [row["message"] for row in engine.start().journey("set aside", 2)] == [1, 2]


def test_rename_does_not_take_the_name_of_a_queue_that_has_messages(engine, sink):
    restart(engine, sink, a=PAUSED, b=PAUSED).send(message(1))
    engine.stop()
    assert "has messages of its own" in queue(engine, "rename", "test/a", "test/b", status=1).err


def test_what_is_set_aside_is_shown_and_retried_for_its_destination_only(engine, sink):
    mapping = "steps: [{map: {field: MSH-10, values: {%s}}}]"
    restart(engine, sink, out=mapping % "1: one", other="").send(message(1), message(2))
    engine.journey("delivered", 3)
    engine.journey("set aside")
    assert queue(engine, "list").out.splitlines()[-1].split() == ["0", "1", "test/out"]
    assert queue(engine, "show", "test/out").out.startswith("message 2 at ")
    shown = json.loads(queue(engine, "show", "test/out", "--json").out)
    assert (shown["message"], "map" in shown["cause"], "2" in shown["detail"]) == (2, True, True)
    assert "another Levity process" in queue(engine, "retry", "test/out", status=1).err
    engine.stop()

    assert queue(engine, "retry", "test/out").out == "1 queued again\n"

    restart(engine, sink, out=mapping % "2: two", other="").journey("delivered", 4)
    assert (got(sink, "SOUTH"), got(sink, "other")) == (["one", "two"], ["1", "2"])
    assert counts(engine)["test/out"] == (0, 0)


def test_skip_sets_aside_the_message_that_holds_up_a_lane(engine, receiver):
    sink = receiver(lambda content, _: ack(content, "AR" if field(content, "MSH", 10) == "1" else "AA"))
    restart(engine, sink, out="on_reply: [{action: hold}]").send(message(1), message(2))
    engine.journey("waiting")
    engine.stop()

    assert queue(engine, "skip", "test/out").out == "1 set aside\n"

    assert [row["message"] for row in engine.start().journey("delivered")] == [2]
    assert counts(engine)["test/out"] == (0, 1)


def test_mistakes_in_a_queue_command_are_explained(engine, sink):
    assert "there is no store" in queue(engine, "list", status=1).err
    restart(engine, sink, out="")
    assert "test/out" in queue(engine, "show", "test/ot", status=1).err
    assert "--data" in levity("queue", "list", status=2).err


def test_a_part_is_not_lost_when_edited_steps_move_it(engine, receiver):
    refused = {"B"}
    sink = receiver(lambda content, _: ack(content, "AE" if field(content, "OBX", 1) in refused else "AA"))
    restart(engine, sink, out="tries: 1, steps: [split: OBX]").send(message(1, "OBX|A", "OBX|B"))
    engine.journey("set aside")
    engine.stop()
    refused.clear()
    queue(engine, "retry", "test/out")
    restart(engine, sink, out="steps: [insert: {move: 'OBX[2]', before: 'OBX[1]'}, split: OBX]").journey("delivered", 2)
    engine.stop()
    assert [field(each, "OBX", 1) for each in sink.messages] == ["A", "B", "B"]


def test_a_retry_is_a_duplicate_of_what_was_sent_again_meanwhile(engine, sink):
    restart(engine, sink, "steps: [dedupe: '${MSH-10}', filter: fail('x')]", out="").send(message(1))
    engine.journey("set aside")
    restart(engine, sink, "steps: [dedupe: '${MSH-10}']", out="").send(message(1))
    engine.journey("delivered")
    engine.stop()
    queue(engine, "retry", "test")
    engine.start().journey("filtered")
    assert sink.ids() == ["1"]


def test_the_list_counts_what_was_acknowledged_just_before_a_crash(engine, sink):
    restart(engine, sink, out=PAUSED).send(message(1))
    engine.kill()
    assert counts(engine)["test/out"] == (1, 0)
