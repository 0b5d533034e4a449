"""An MLLP source that answers once the channel's steps have run."""
import pytest

from harness import levity
from peers import field, frame, message, wait_until
from test_disk import Disk

STEPS = """
steps:
  - filter: MSH-10 != "unwanted"
  - validate: {except: [EVN, PV1]}
  - map: {field: PID-8, values: {F: female}}
"""
NAMELESS = "PID|1||42~^^^NORTH"


@pytest.fixture
def relay(engine, receiver):
    def start(source="", rest=STEPS, env=None):
        sink = receiver()
        engine.channel(f"{rest}\ndestinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}",
                       "ack_after: steps, " + source)
        engine.start(env=env)
        return sink
    return start


def answers(reply):
    return [":".join(line.split("|")[1:3]) for line in reply.decode().split("\r") if line.startswith("MSA")]


def errors(reply):
    return [line for line in reply.decode().split("\r") if line.startswith("ERR")]


def read_answers(sender, frames):
    return [answer for _ in range(frames) for answer in answers(sender.read())]


def test_an_invalid_message_gets_ae_with_its_findings_and_is_set_aside(engine, relay):
    sink = relay()
    with engine.connect() as sender:
        reply = sender.send(message("bad", NAMELESS))
    engine.send(message("unwanted", NAMELESS), message("good"))

    assert answers(reply) == ["AE:bad"]
    assert errors(reply) == [
        "ERR||PID^1^3^2^1|101^Required field missing^HL70357|E||||"
        "PID-3[2].1: ID Number is required in Patient Identifier List",
        "ERR||PID^1^5|101^Required field missing^HL70357|E||||PID-5: Patient Name is required"]
    assert wait_until(sink.ids) == ["good"]
    wait_until(lambda: engine.journey("set aside")[0]["code"] == "AE")
    assert "Patient Name" in engine.journey("set aside")[0]["detail"] and "Patient Name" not in engine.log


def test_before_version_2_5_the_findings_share_one_err(engine, relay):
    relay()
    with engine.connect() as sender:
        assert errors(sender.send(message("bad", "PID|1", rest="P|2.3"))) == [
            "ERR|PID^1^3^101&PID-3: Patient ID is required&HL70357"
            "~PID^1^5^101&PID-5: Patient Name is required&HL70357"]


def test_any_failing_step_gives_ae_without_its_place_in_the_configuration(engine, relay):
    relay()
    with engine.connect() as sender:
        reply = sender.send(message("bad", "PID|1||42||Ash|||X"))
    assert answers(reply) == ["AE:bad"] and field(reply, "ERR", 3).startswith("207^")
    assert b"PID-8 has a value that is not listed" in reply and b".yaml" not in reply


def test_a_sender_that_runs_ahead_is_answered_in_order(engine, relay):
    sink = relay()
    kinds = [(message("good"), "AA:good"), (message("bad", NAMELESS), "AE:bad"), (b"junk", "AR:")] * 20
    with engine.connect() as sender:
        sender.write(b"".join(frame(content) for content, _ in kinds))
        assert read_answers(sender, len(kinds)) == [answer for _, answer in kinds]
    sink.wait_for(20)
    assert sink.ids() == ["good"] * 20


def test_enhanced_mode_gives_what_msh_16_asks_for(engine, relay):
    relay()
    with engine.connect() as sender:
        for wish in ("AL", "ER", "SU", "NE"):
            sender.write(frame(message(wish + "-bad", NAMELESS, rest="P|2.5|||AL|" + wish)))
            sender.write(frame(message(wish, rest="P|2.5|||AL|" + wish)))
        assert read_answers(sender, 12) == ["CA:AL-bad", "AE:AL-bad", "CA:AL", "AA:AL", "CA:ER-bad", "AE:ER-bad",
                                            "CA:ER", "CA:SU-bad", "CA:SU", "AA:SU", "CA:NE-bad", "CA:NE"]
    engine.send(message("last"))
    engine.stop()
    assert [row["code"] or "" for row in engine.journey("set aside", 4)] == ["AE", "AE", "", ""]


def test_each_message_of_a_batch_has_its_own_answer(engine, relay):
    relay()
    messages = message("a") + message("b", NAMELESS) + message("c")
    with engine.connect() as sender:
        assert answers(sender.send(b"BHS|^~\\&\r" + messages + b"BTS|3\r")) == ["AA:a", "AE:b", "AA:c"]
        sender.write(frame(messages))
        assert read_answers(sender, 3) == ["AA:a", "AE:b", "AA:c"]


def test_a_paused_channel_accepts_what_it_stores(engine, relay):
    relay("steps_timeout: 1h", STEPS + "start: paused")
    engine.send(message("bad", NAMELESS))


@pytest.mark.parametrize("ending", ["timeout", "stop"])
def test_ca_comes_at_once_and_ae_never_before_the_failure_is_committed(engine, relay, ending):
    disk = Disk(engine)
    relay("steps_timeout: " + ("200ms" if ending == "timeout" else "1h"), env=disk.env)
    disk.fail("sync", "store.db-wal")
    with engine.connect() as sender:
        assert answers(sender.send(message("bad", NAMELESS, rest="P|2.5|||AL|AL"))) == ["CA:bad"]
        if ending == "stop":
            engine.process.terminate()
        assert answers(sender.read()) == ["AA:bad"]
    assert "accepted before the steps have run: message 1" in engine.log
    disk.mend()
    engine.stop()
    engine.start()
    assert not engine.journey("set aside")[0]["code"]


def test_what_cannot_be_stored_gets_ar(engine, relay):
    disk = Disk(engine)
    relay(env=disk.env)
    disk.fail("sync", "journal-a")
    with engine.connect() as sender:
        assert answers(sender.send(message("good"))) == ["AR:good"]
    disk.mend()


def test_in_another_format_only_a_frame_of_one_message_can_get_ae(engine):
    engine.channel("format: json\nsteps: [{validate: {required: $.id}}]", "ack_after: steps")
    engine.start()
    with engine.connect() as sender:
        reply = sender.send(b"{}")
        assert answers(reply) == ["AE:"] and field(reply, "ERR", 8) == "$.id: a value is required"
        assert answers(sender.send(b'{"id": 1}')) == ["AA:"]
        assert answers(sender.send(b'{}\n{"id": 2}')) == ["AA:"]
    assert len(engine.journey("set aside", 2)) == 2


def test_it_is_refused_where_no_ae_could_be_sent(engine):
    channel = engine.channel(source="ack_after: steps, ack: commit")
    assert "only AA and AE can wait" in levity("check", channel, status=1).err
