"""The data folder, and a disk that fails."""
import contextlib
import re
import shutil
import sqlite3

import pytest

from harness import BUILD, levity
from peers import ack, field, frame, message, wait_until


class Disk:
    """Steers disk_faults.cpp."""

    def __init__(self, engine):
        self.data, self.faults = engine.data, engine.data.with_name("faults")
        self.faults.mkdir()
        self.env = {"LD_PRELOAD": str(BUILD / "liblevity-disk-faults.so"), "LEVITY_DISK_FAULTS": str(self.faults)}

    def fail(self, fault, file):
        (self.faults / fault).symlink_to(self.data / file)

    def mend(self):
        for fault in self.faults.iterdir():
            fault.unlink()


@pytest.fixture
def disk(engine):
    return Disk(engine)


def relay(engine, sink, options=""):
    engine.channel(f"destinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}, {options}}}}}")


def is_accepted(engine, control_id):
    with engine.connect() as sender:
        code = field(sender.send(message(control_id)), "MSA", 1)
    assert code in ("AA", "AR")
    return code == "AA"


def refusal(engine, *arguments):
    return levity("run", engine.root, "--data", engine.data, *arguments, status=1).err


@pytest.mark.parametrize("fault", ["write", "sync", "full"])
def test_what_cannot_be_synced_is_refused_and_intake_resumes_unaided(engine, receiver, disk, fault):
    sink = receiver()
    relay(engine, sink)
    engine.start(env=disk.env).send(message("before"))

    disk.fail(fault, "journal-a")
    assert not is_accepted(engine, "refused")
    assert not is_accepted(engine, "refused")
    disk.mend()
    engine.send(message("after"))

    engine.journey("delivered", 2)
    assert sink.ids() == ["before", "after"]
    assert (engine.log.count("refusing messages"), engine.log.count("accepting messages again")) == (1, 1)


@pytest.mark.parametrize("options, wishes", [("ack: none", ""), ("", "NE|NE"), ("ack_after: steps", "NE|SU")])
def test_what_cannot_be_refused_is_held_until_it_is_stored(engine, disk, options, wishes):
    engine.channel(source=options)
    engine.start(env=disk.env)
    disk.fail("sync", "journal-a")
    sent = [message(each, rest="P|2.5.1|||" + wishes) for each in "abc"] + [message("d")]
    with engine.connect() as sender:
        sender.write(b"".join(map(frame, sent)))
        wait_until(lambda: "waiting to store" in engine.log)
        disk.mend()
        for control_id in {"": "", "NE|NE": "d", "NE|SU": "abcd"}[wishes]:
            reply = sender.read()
            assert (field(reply, "MSA", 1), field(reply, "MSA", 2)) == ("AA", control_id)

    def stored():
        return [row[1] for row in engine.query("SELECT DISTINCT message, came_in FROM journey ORDER BY message")]
    wait_until(lambda: stored() == sent)


def test_a_stop_counts_the_held_messages_that_are_lost(engine, disk):
    engine.channel(source="ack: none")
    engine.start(env=disk.env)
    disk.fail("sync", "journal-a")
    with engine.connect() as sender:
        sender.write(frame(message("a")) + frame(message("b")))
        wait_until(lambda: "waiting to store" in engine.log)
        engine.stop()
    assert re.search("error.* 2 messages from .* are lost", engine.log)


def test_a_message_whose_sync_failed_does_not_turn_up_after_a_restart(engine, receiver, disk):
    sink = receiver()
    relay(engine, sink)
    engine.start(env=disk.env)
    disk.fail("sync", "journal-a")
    assert not is_accepted(engine, "refused")
    engine.stop()

    engine.start().send(message("after"))

    engine.journey("delivered")
    assert sink.ids() == ["after"]


@pytest.mark.parametrize("fault", ["write", "sync"])
@pytest.mark.parametrize("end", [None, "kill", "stop"])
def test_a_failing_database_stops_intake_and_loses_nothing(engine, receiver, disk, fault, end):
    sink = receiver()
    relay(engine, sink)
    engine.start(env=disk.env)
    disk.fail(fault, "store.db-wal")
    with engine.connect() as sender:
        sender.write(frame(message("a")) + frame(message("b")))
        assert [field(sender.read(), "MSA", 1) for _ in range(2)] == ["AA", "AA"]
    wait_until(lambda: "until writing works again" in engine.log)
    assert not is_accepted(engine, "refused")
    sink.wait_for(2)

    if end:
        getattr(engine, end)()
        engine.start()
    disk.mend()
    wait_until(lambda: is_accepted(engine, "c"))

    engine.journey("delivered", 3)
    assert sink.ids() in (["a", "b", "c"], ["a", "b", "b", "c"] if end == "kill" else None)


def test_below_the_reserve_intake_stops_and_delivery_goes_on(engine, receiver):
    sink = receiver()
    relay(engine, sink, "start: paused")
    engine.start().send(message("queued"))
    engine.stop()
    engine.write("levity.yaml", f"disk_reserve: {shutil.disk_usage(engine.data).total // 2**30 + 1}GiB")
    relay(engine, sink)

    assert not is_accepted(engine.start(), "refused")

    assert "nearly full" in engine.log
    engine.journey("delivered")
    assert sink.ids() == ["queued"]


@pytest.mark.parametrize("skipped", [False, True])
def test_a_restored_database_does_not_believe_newer_lane_files(engine, receiver, tmp_path, skipped):
    codes = {"1": "AR", "2": "AA"}
    sink = receiver(lambda content, _: ack(content, codes[field(content, "MSH", 10)]))
    relay(engine, sink, "tries: 1, on_reply: [{code: AR, action: hold}]")
    engine.start().send(message(1), message(2))
    wait_until(lambda: len(engine.query("SELECT 1 FROM ticket WHERE queue = 2")) == 2)
    engine.stop()
    shutil.copy(engine.data / "store.db", tmp_path / "backup")
    codes["1"] = "AE"
    if skipped:
        levity("queue", "skip", "test/out", "--data", engine.data)
    engine.start().journey("delivered")
    engine.stop()

    for file in engine.data.glob("store.db-*"):
        file.unlink()
    shutil.copy(tmp_path / "backup", engine.data / "store.db")
    engine.start()

    assert [row["message"] for row in engine.journey("delivered")] == [2]
    assert [row["message"] for row in engine.journey("set aside")] == [1]
    assert "older than the lanes' files" in engine.log


def test_a_second_engine_is_refused_and_the_first_goes_on(engine):
    engine.channel()
    engine.start()
    assert "another Levity process is using it" in refusal(engine)
    engine.send(message(1))


@pytest.mark.parametrize("exists", [False, True])
def test_the_data_folder_is_private(engine, receiver, exists):
    if exists:
        engine.data.mkdir()
        engine.data.chmod(0o775)
    relay(engine, receiver())
    engine.start().send(message(1))
    assert [path for path in (engine.data, *engine.data.rglob("*")) if path.stat().st_mode & 0o077] == []


def test_a_data_folder_refuses_another_environment(engine):
    engine.channel()
    for name in "test", "live":
        engine.write(f"environments/{name}.yaml", "SITE: north")
    engine.start("--env", "test").stop()

    assert "it belongs to environment `test`, and this run has environment `live`" in refusal(engine, "--env", "live")
    assert "this run has no environment" in refusal(engine)
    engine.start("--env", "test")


@pytest.mark.parametrize("change, reason", [("user_version = 2", "the store has format 2"),
                                            ("application_id = 1", "not a Levity store")])
def test_an_unknown_format_is_refused_and_left_alone(engine, change, reason):
    engine.channel()
    engine.start().stop()
    with contextlib.closing(sqlite3.connect(engine.data / "store.db")) as store:
        store.execute(f"PRAGMA {change}")
    before = (engine.data / "store.db").read_bytes()

    assert reason in refusal(engine)
    assert reason in levity("queue", "list", "--data", engine.data, status=1).err
    assert (engine.data / "store.db").read_bytes() == before
