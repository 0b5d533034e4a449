"""Batch files and appending, through crashes, a failing disk and changes of configuration."""
import contextlib
import itertools
import random
import re
import threading

import pytest

from harness import levity
from peers import field, message, wait_until
from test_disk import Disk

NUMBERED = 'out/${pad_left(var.batch_number, 6, "0")}.hl7'


@pytest.fixture
def out(engine):
    (engine.root / "out").mkdir(parents=True)
    return engine.root / "out"


def configure(engine, batch, path=NUMBERED, options="", name="out"):
    engine.channel(f"destinations: {{{name}: {{file: {{path: '{path}', batch: {{{batch}}}}}, {options}}}}}")
    return engine


def charge(number):
    return message(number, f"FT1|1||||||||||{number}.50", kind="DFT^P03")


def published(out, count=1):
    """Waits for that many files, and gives the control ids in each."""
    wait_until(lambda: len(list(out.glob("[!.]*"))) >= count, f"{count} files")
    return [ids_in(path.read_bytes()) for path in sorted(out.glob("[!.]*"))]


def ids_in(content):
    return [int(field(line, "MSH", 10)) for line in content.split(b"\r") if line.startswith(b"MSH")]


def test_a_batch_closes_with_no_further_message_and_reads_back_without_a_warning(engine, out):
    configure(engine, "age: 100ms").start().send(charge(1) + charge(2))
    wait_until(lambda: sum(published(out), []) == [1, 2])
    read = levity("get", "MSH-10", *sorted(out.iterdir()))
    assert (read.out, read.err) == ("1\n2\n", "")


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_an_open_batch_outlasts_the_engine(engine, out, end):
    configure(engine, "count: 3").start().send(charge(1), charge(2))
    assert engine.journey("delivered", 2)[0]["detail"] == "batch 1"
    getattr(engine, end)()
    assert list(out.iterdir()) == []
    engine.start().send(charge(3))
    assert published(out) == [[1, 2, 3]]
    assert [path for path in engine.data.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_batch_that_could_not_close_closes_at_the_next_start(engine, out):
    engine.channel("destinations: {out: {file: {path: out/all.hl7, exists: refuse, batch: {age: 1ms}}}}")
    (out / "all.hl7").write_text("theirs")
    engine.start().send(charge(1))
    wait_until(lambda: "batch 1 cannot close: a file of its name exists" in engine.log)
    engine.stop()
    (out / "all.hl7").unlink()
    engine.start()
    assert published(out) == [[1]]


def test_an_open_batch_is_not_orphaned(engine, out):
    configure(engine, "count: 9").start().send(charge(1))
    engine.journey("delivered")
    engine.stop()

    configure(engine, "count: 9", options="enabled: false").start().stop()
    assert "test/out: it has an open batch" in engine.log
    for destinations in "{}", "{out: {file: {path: 'out/${MSH-10}'}}}":
        engine.channel(f"destinations: {destinations}")
        assert "test/out has an open batch" in levity("run", engine.root, "--data", engine.data, status=1).err

    levity("queue", "rename", "test/out", "test/billing", "--data", engine.data)
    configure(engine, "count: 1", name="billing").start()
    assert published(out) == [[1]]
    engine.stop()
    engine.channel()
    engine.start()


def test_lanes_of_an_earlier_order_by_drain_into_the_batch(engine, out):
    engine.channel("destinations: {out: {file: {path: 'out/${MSH-10}'}, order_by: MSH-10, start: paused}}")
    engine.start().send(*map(charge, range(12)))
    wait_until(lambda: len(engine.query("SELECT 1 FROM ticket WHERE queue = 2")) == 12)
    engine.stop()
    configure(engine, "count: 12").start()
    assert sorted(published(out)[0]) == list(range(12))


def test_what_the_store_forgets_is_not_charged_twice(engine, out):
    """As after a power cut: the batch has the messages, and neither the database nor the lane's file knows."""
    configure(engine, "count: 2", options="start: paused").start().send(*map(charge, range(3)))
    engine.stop()
    before = (engine.data / "store.db").read_bytes()
    configure(engine, "count: 2").start().journey("delivered", 3)
    engine.stop()
    assert published(out) == [[0, 1]]
    for path in *out.iterdir(), *engine.data.glob("lanes/*"), *engine.data.glob("store.db-*"):
        path.unlink()
    (engine.data / "store.db").write_bytes(before)

    engine.start().send(charge(3))

    assert published(out) == [[2, 3]]


@pytest.mark.parametrize("fault", ["write", "sync"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_message_is_not_delivered_until_its_batch_has_it_durably(engine, out, fault, killed):
    disk = Disk(engine)
    configure(engine, "count: 3").start(env=disk.env).send(charge(1))
    engine.journey("delivered")
    disk.fail(fault, "destinations/2/batches.db-wal")
    engine.send(charge(2))
    assert "cannot add to the batch" in engine.journey("waiting")[0]["cause"]
    if killed:
        engine.kill()
        engine.start()
    disk.mend()
    engine.send(charge(3))
    assert published(out) == [[1, 2, 3]]


def test_a_batch_is_published_once_although_its_folder_cannot_be_synced(engine, out):
    disk = Disk(engine)
    engine.channel("destinations: {out: {file: {path: out/all.hl7, staging: staging, batch: {count: 1}}}}")
    disk.fail("sync", out)
    engine.start(env=disk.env).send(charge(1))
    wait_until(lambda: "cannot sync the folder" in engine.log)
    assert published(out) == [[1]]
    (out / "all.hl7").unlink()
    disk.mend()
    engine.send(charge(2))
    assert published(out) == [[2]]


def test_an_append_that_cannot_be_synced_is_taken_back(engine, out):
    disk = Disk(engine)
    engine.channel("destinations: {out: {file: {path: out/all.hl7, exists: append}}}")
    engine.start(env=disk.env).send(charge(1))
    engine.journey("delivered")
    disk.fail("sync", out / "all.hl7")
    engine.send(charge(2))
    wait_until(lambda: engine.journey("waiting")[0]["attempts"] > 1)
    disk.mend()
    engine.journey("delivered", 2)
    assert published(out) == [[1, 2]]


def kill_under_load(engine, rounds=8):
    """Leaves the engine running, and returns the control ids of all that it has stored, in order."""
    chance, numbers, acknowledged = random.Random(3), itertools.count(), []

    def send(sender):
        with sender, contextlib.suppress(OSError):
            while sender.send(charge(number := next(numbers))):
                acknowledged.append(number)
    for _ in range(rounds):
        goal = len(acknowledged) + chance.randrange(20, 200)
        engine.start()
        senders = [threading.Thread(target=send, args=[engine.connect()]) for _ in range(3)]
        for sender in senders:
            sender.start()
        wait_until(lambda: len(acknowledged) >= goal)
        engine.kill()
        for sender in senders:
            sender.join()
    engine.start()
    wait_until(lambda: not engine.query("SELECT 1 FROM ticket"))
    stored = [ids_in(row["content"])[0] for row in engine.query("SELECT content FROM message ORDER BY id")]
    assert set(acknowledged) <= set(stored)
    return stored


@pytest.mark.parametrize("count", [3, 100])
def test_through_kills_each_charge_stands_in_one_file_in_order(engine, out, count):
    closing = f"count: {count}, totals: {{var.sum: '${{FT1-11}}'}}, trailer: 'BTS|${{var.batch_count}}||${{var.sum}}'"
    taken, done = [], threading.Event()

    def consume():
        while not done.wait(0.001):
            for path in sorted(out.glob("[!.]*")):
                taken.append((path.name, path.read_bytes()))
                path.unlink()
    consumer = threading.Thread(target=consume)
    consumer.start()
    try:
        stored = kill_under_load(configure(engine, closing))
        last = [*range(10**6, 10**6 + -len(stored) % count)]
        engine.send(*map(charge, last))
        wait_until(lambda: len(taken) * count >= len(stored + last))
        engine.stop()
    finally:
        done.set()
        consumer.join()

    assert [number for _, content in sorted(taken) for number in ids_in(content)] == stored + last
    for _, content in taken:
        total = sum(ids_in(content)) + count / 2
        assert re.fullmatch(f"FHS.*\rBTS\\|{count}\\|\\|{total:.2f}\rFTS\\|1\r".encode(), content, re.S)
    assert list(out.iterdir()) == []


def test_through_kills_each_row_is_appended_once_under_one_header(engine, out):
    engine.channel("""
        steps: [{build: {csv: {id: '${MSH-10}', amount: '${FT1-11}'}}}]
        destinations: {out: {file: {path: out/all.csv, exists: append}}}""")
    stored = kill_under_load(engine)
    assert (out / "all.csv").read_text() == "id,amount\n" + "".join(f"{number},{number}.50\n" for number in stored)
