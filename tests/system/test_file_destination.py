import fcntl
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from peers import message, wait_until


@pytest.fixture
def out(engine):
    return engine.root / "out"


@pytest.fixture
def start(engine):
    """Starts a channel that writes files. `options` are the file's, and `policy` is the destination's."""
    def run(options="", path="out/${MSH-10}.hl7", policy=""):
        engine.channel(f"destinations: {{out: {{file: {{path: '{path}', {options}}}, tries: 1, {policy}}}}}")
        return engine.start()
    return run


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_each_message_gets_a_file_in_folders_that_are_made(engine, start, out):
    start(path="out/${MSH-4}/${MSH-10}.hl7").send(message("A"), message("B"))
    rows = engine.journey("delivered", 2)
    assert files(out) == {"NORTH/A.hl7": message("A"), "NORTH/B.hl7": message("B")}
    assert os.path.samefile(rows[0]["detail"], out / "NORTH/A.hl7")
    assert mode(out / "NORTH/A.hl7") == 0o640


@pytest.mark.parametrize("exists", ["refuse", "append"])
def test_permissions_hold_whatever_the_umask(engine, start, out, exists):
    umask = os.umask(0o077)
    try:
        start(f"permissions: 0664, exists: {exists}")
    finally:
        os.umask(umask)
    engine.send(message("A"))
    engine.journey("delivered")
    assert mode(out / "A.hl7") == 0o664


@pytest.mark.parametrize("options, visible", [("", "[!.]*"), ("staging: staging", "*")])
def test_a_consumer_never_sees_part_of_a_file(engine, start, out, options, visible):
    batch = [message(number, "OBX|1|ED|PDF||" + "x" * 3_000_000) for number in range(5)]
    out.mkdir(parents=True)
    start(options)
    seen = {}

    def look():
        seen.update({path.name: path.stat().st_size for path in out.glob(visible) if path.name not in seen})
        return len(seen) >= len(batch)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(engine.send, *batch)
        wait_until(lambda: any(look() for _ in range(100)))
        sending.result()
    assert seen == {f"{number}.hl7": len(content) for number, content in enumerate(batch)}
    assert files(engine.root / "staging") == {}


def test_a_taken_name_is_refused_unless_the_bytes_are_the_same(engine, start, out):
    start().send(message("SECRET"), message("SECRET"), message("SECRET", "PID|2"))
    assert engine.journey("set aside")[0]["code"] == "exists"
    assert len(engine.journey("delivered")) == 2
    assert files(out) == {"SECRET.hl7": message("SECRET")}
    assert "SECRET" not in engine.log


def test_numbering_finds_a_free_name_and_does_not_repeat_a_message(engine, start, out):
    (out / "A-2.hl7").mkdir(parents=True)
    (out / "A-3.hl7").symlink_to("nowhere")
    start("exists: number").send(message("A"), message("A", "PID|2"), message("A", "PID|2"))
    engine.journey("delivered", 3)
    assert files(out) == {"A.hl7": message("A"), "A-4.hl7": message("A", "PID|2")}


def test_overwriting_happens_on_request(engine, start, out):
    start("exists: overwrite").send(message("A"), message("A", "PID|2"))
    engine.journey("delivered", 2)
    assert files(out) == {"A.hl7": message("A", "PID|2")}


def test_appending_keeps_order_and_ends_each_message(engine, start, out):
    start("exists: append, separator: 0D 0A", "out/all.hl7").send(*map(message, "ABA"))
    engine.journey("delivered", 3)
    assert files(out) == {"all.hl7": b"".join(message(each) + b"\n" for each in "ABA")}


def test_lanes_may_append_to_one_file(engine, start, out):
    batch = [message(number) for number in range(40)]
    start("exists: append, separator: 0D 0A", "out/all.hl7", "order_by: MSH-10").send(b"".join(batch))
    engine.journey("delivered", len(batch))
    assert sorted((out / "all.hl7").read_bytes().split(b"\n")) == sorted([*batch, b""])


def test_appending_waits_for_a_consumers_lock_and_then_follows_the_name(engine, start, out):
    out.mkdir(parents=True)
    with (out / "all.hl7").open("wb") as consumer:
        fcntl.flock(consumer, fcntl.LOCK_EX)
        start("exists: append", "out/all.hl7").send(message("A"))
        wait_until(lambda: "the file is locked" in engine.log)
        (out / "all.hl7").rename(out / "taken.hl7")
    engine.journey("delivered")
    assert files(out) == {"taken.hl7": b"", "all.hl7": message("A")}


def test_message_text_cannot_leave_the_folder(engine, start, out):
    start(path="out/${MSH-10}/m.hl7").send(message("../escaped"), message(".."), message("/a\\E\\b"))
    engine.journey("delivered", 3)
    assert set(files(out)) == {"%2E.%2Fescaped/m.hl7", "%2E./m.hl7", "%2Fa%5Cb/m.hl7"}
    assert {path.name for path in engine.root.iterdir()} == {"channels", "out"}


def test_a_name_that_cannot_be_made_sets_only_its_message_aside(engine, start, out):
    start().send(message(""), message("SECRET" * 50), message("A"))
    engine.journey("delivered")
    assert [row["code"] for row in engine.journey("set aside", 2)] == ["name", "name"]
    assert files(out) == {"A.hl7": message("A")}
    assert "SECRET" not in engine.log


@pytest.mark.parametrize("options", ["", "exists: append"])
def test_a_folder_that_cannot_be_written_is_waited_for(engine, start, out, options):
    engine.write("out", "A file in the folder's place stops even root.")
    start(options).send(message("SECRET"), message("B"))
    wait_until(lambda: engine.journey("waiting")[0]["attempts"] > 1)
    out.unlink()
    engine.journey("delivered", 2)
    assert set(files(out)) == {"SECRET.hl7", "B.hl7"}
    assert "Not a directory" in engine.log
    assert "SECRET" not in engine.log
