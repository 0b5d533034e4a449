import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, levity
from peers import message, wait_until


@pytest.fixture
def inbox(engine):
    (engine.root / "in").mkdir(parents=True)
    return engine.root / "in"


@pytest.fixture
def start(engine, inbox):
    """Starts a channel that reads the folder quickly. `options` are the source's, and `rest` is the channel's."""
    def run(options="", glob="*.hl7", rest="", env=None):
        source = f"folder: in, glob: '{glob}', every: 20ms, steady_for: 20ms, {options}"
        engine.write("channels/test.yaml", f"source: {{file: {{{source}}}}}\n{rest}")
        return engine.start(env=env)
    return run


def drop(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(".new").write_bytes(content)
    path.with_name(".new").rename(path)


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def count(engine):
    return engine.query("SELECT count(*) FROM message")[0][0]


def stored(engine):
    """Stops the engine, so that all that it has taken is in the database."""
    engine.stop()
    return [row[0] for row in engine.query("SELECT content FROM message ORDER BY id")]


def test_files_are_delivered_in_order_and_archived(engine, start, inbox, receiver):
    ehr = receiver()
    drop(inbox / "10.HL7", message("C"))
    drop(inbox / "9.hl7", b"\xef\xbb\xbfBHS|^~\\&\r" + message("A") + message("B") + b"BTS|2\r")
    start(rest=f"destinations: {{ehr: {{mllp: {{connect: '127.0.0.1:{ehr.port}'}}}}}}")
    ehr.wait_for(3)
    assert ehr.ids() == ["A", "B", "C"]
    wait_until(lambda: names(inbox) == ["archive/10.HL7", "archive/9.hl7"])


def test_rows_know_their_place_and_a_bad_one_fails_alone(engine, start, inbox):
    drop(inbox / "north/a.csv", b"mrn,name\n1,Ada\n\n2,Bo,extra\n3,Cy\n")
    start("recursive: true", "*.csv",
          "steps: [build: {text: '${meta.folder} ${meta.file} ${meta.row} ${meta.line} ${$.name}'}]\n"
          "destinations: {out: {file: {path: all.txt, exists: append}}}")
    engine.journey("delivered", 2)
    assert (engine.root / "all.txt").read_text() == "north a.csv 1 2 Ada\nnorth a.csv 3 5 Cy\n"
    assert b"extra" in engine.journey("set aside")[0]["came_in"]
    wait_until(lambda: names(inbox) == ["archive/north/a.csv"])


def test_only_finished_regular_files_in_the_folder_are_read(engine, start, inbox, tmp_path):
    for name in ["a.tmp", "b.hl7.filepart", ".c", "~$d", ".git/e", "archive/f", "errors/g", "old/h"]:
        drop(inbox / name, message("NO"))
    drop(tmp_path / "outside/secret.hl7", message("NO"))
    (inbox / "link.hl7").symlink_to(tmp_path / "outside/secret.hl7")
    (inbox / "linked").symlink_to(tmp_path / "outside")
    os.mkfifo(inbox / "pipe.hl7")
    drop(inbox / "z.hl7", message("YES"))
    start("recursive: true, archive: in/old", "*", "format: hl7")
    wait_until((inbox / "old/z.hl7").exists)
    assert stored(engine) == [message("YES")]
    assert engine.log.count("only regular files are read") == 1


def skip_unless_writers_are_known(folder):
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", folder], text=True)
    if not kind.startswith(("ext", "xfs", "btrfs", "tmpfs", "overlay")):
        pytest.skip("this file system does not tell of writers")


def test_a_file_that_is_opened_after_its_reading_is_not_moved_from_under_the_writer(engine, start, inbox):
    skip_unless_writers_are_known(inbox)
    (inbox / "archive").touch()
    drop(inbox / "a.hl7", message("A"))
    start()
    wait_until(lambda: "cannot be archived" in engine.log)
    engine.stop()
    (inbox / "archive").unlink()
    with (inbox / "a.hl7").open("ab") as writer:
        engine.start()
        wait_until(lambda: "open for writing" in engine.log or (inbox / "archive/a.hl7").exists())
        writer.write(message("B"))
    wait_until((inbox / "archive/a.hl7").exists)
    assert stored(engine) == [message("A"), message("B")]


def test_a_file_waits_for_a_writer_that_has_stalled(engine, start, inbox):
    skip_unless_writers_are_known(inbox)
    with (inbox / "a.hl7").open("wb", buffering=0) as writer:
        writer.write(message("A")[:30])
        start()
        wait_until(lambda: "open for writing" in engine.log)
        writer.write(message("A")[30:])
    wait_until((inbox / "archive/a.hl7").exists)
    assert stored(engine) == [message("A")]


def test_a_file_waits_for_its_marker_which_goes_with_it(engine, start, inbox):
    for name in ["a.hl7", "b.hl7", "b.hl7.done", "c.hl7", "c.txt", "c.DONE"]:
        drop(inbox / name, message(name))
    start("marker: .done, after: delete", "*", "format: hl7")
    wait_until(lambda: names(inbox) == ["a.hl7"])
    assert stored(engine) == [message("b.hl7"), message("c.hl7"), message("c.txt")]


def test_a_bad_file_keeps_what_was_stored_and_goes_to_the_error_folder(engine, start, inbox):
    drop(inbox / "Okafor.json", b'[{"id": 1},\n{"id": 2}\n{"id": 3}]')
    drop(inbox / "z.json", b'{"id": 4}')
    start("after: delete", "*.json")
    wait_until(lambda: names(inbox) == ["errors/Okafor.json", "errors/Okafor.json.error.txt"])
    note = (inbox / "errors/Okafor.json.error.txt").read_text()
    assert "line 3: not JSON: a comma is missing" in note and "up to number 2 are stored" in note
    assert [json.loads(content)["id"] for content in stored(engine)] == [1, 2, 4]
    assert "goes to the error folder" in engine.log and "Okafor" not in engine.log


@pytest.mark.parametrize("obstacle, cause", [("file", "Not a directory"), ("link", "is a link")])
def test_a_file_that_cannot_be_archived_is_not_read_again(engine, start, inbox, tmp_path, obstacle, cause):
    (inbox / "archive").touch() if obstacle == "file" else (inbox / "archive").symlink_to(tmp_path)
    drop(inbox / "a.hl7", message("A"))
    start()
    wait_until(lambda: cause in engine.log)
    drop(inbox / "b.hl7", message("B"))
    wait_until(lambda: count(engine) == 2)
    assert engine.log.count("cannot be archived") == 1
    engine.kill()
    (inbox / "archive").unlink()
    (inbox / "a.hl7").chmod(0o600)
    engine.start()
    wait_until(lambda: names(inbox) == ["archive/a.hl7", "archive/b.hl7"])
    assert stored(engine) == [message("A"), message("B")]


def test_the_archive_may_be_on_another_file_system(engine, start, inbox):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        start(f"archive: {other}")
        for name in "AB":
            drop(inbox / "a.hl7", message(name))
            wait_until(lambda: names(inbox) == [])
        assert sorted(path.read_bytes() for path in Path(other).iterdir()) == [message("A"), message("B")]


def test_nothing_is_deleted_while_it_cannot_be_stored(engine, start, inbox, tmp_path):
    (tmp_path / "full").touch()
    drop(inbox / "a.hl7", message("A"))
    start("after: delete", env={"LD_PRELOAD": BUILD / "liblevity-disk-faults.so", "LEVITY_DISK_FAULTS": tmp_path})
    wait_until(lambda: "waiting: cannot store: the disk is nearly full" in engine.log)
    assert names(inbox) == ["a.hl7"]
    (tmp_path / "full").unlink()
    wait_until(lambda: names(inbox) == [])
    assert stored(engine) == [message("A")]


def test_a_folder_that_goes_away_is_waited_for(engine, start, inbox, tmp_path):
    inbox.rmdir()
    start()
    wait_until(lambda: "made the folder" in engine.log)
    shutil.rmtree(inbox)
    wait_until(lambda: "waiting: cannot open the folder: No such file" in engine.log)
    drop(inbox / "a.hl7", message("A"))
    wait_until(lambda: "moving again" in engine.log and names(inbox) == ["archive/a.hl7"])


def test_being_killed_or_stopped_in_a_large_file_loses_and_repeats_nothing(engine, start, inbox):
    rows = [f"{number},{'x' * 400}\n" for number in range(20_000)]
    drop(inbox / "a.csv", ("id,note\n" + "".join(rows)).encode("utf-16"))
    start(glob="*.csv", rest="start: paused")
    for end, least in [(engine.kill, 1), (engine.stop, 6000), (engine.kill, 12_000)]:
        wait_until(lambda: count(engine) >= least)
        end()
        engine.start()
    wait_until(lambda: names(inbox) == ["archive/a.csv"])
    assert [content.decode().removeprefix("id,note\n") for content in stored(engine)] == rows


def test_being_killed_among_many_files_loses_and_repeats_nothing(engine, start, inbox):
    start(rest="start: paused")
    for number in range(1500):
        drop(inbox / f"{number}.hl7", message(number))
        if number % 500 == 499:
            wait_until(lambda: not (inbox / f"{number - 499}.hl7").exists())
            engine.kill()
            engine.start()
    wait_until(lambda: not list(inbox.glob("*.hl7")))
    assert sorted(stored(engine)) == sorted(message(number) for number in range(1500))
    assert len(names(inbox / "archive")) == 1500


def test_a_folder_can_be_read_by_cron(engine, inbox):
    drop(inbox / "a.hl7", message("A"))
    engine.write("channels/test.yaml",
                 "source: {file: {folder: in, glob: '*.hl7', steady_for: 20ms, cron: '* * * * * *'}}")
    engine.start()
    wait_until(lambda: names(inbox) == ["archive/a.hl7"])


def test_two_channels_cannot_take_the_same_files(engine):
    engine.write("channels/a.yaml", "source: {file: {folder: in, glob: '*.hl7'}}")
    engine.write("channels/b.yaml", "source: {file: {folder: ./in/, glob: '*.HL7'}}")
    assert "in/*.hl7" in levity("check", engine.root, status=1).err


def write_pair(engine, one, other):
    for name, options in [("a", one), ("b", other)]:
        engine.write(f"channels/{name}.yaml",
                     f"source: {{file: {{every: 20ms, steady_for: 20ms, {options}}}}}\nformat: hl7")


@pytest.mark.parametrize("one, other", [("folder: in", "folder: in, glob: '*.hl7'"),
                                        ("folder: in, glob: 'adt-??.hl7'", "folder: in, glob: '*.HL7', after: leave"),
                                        ("folder: in, recursive: true", "folder: in/lab")])
def test_a_glob_that_covers_another_channels_is_refused(engine, one, other):
    write_pair(engine, one, other)
    assert "has files in common with" in levity("run", engine.root, "--data", engine.data, status=1).err


@pytest.mark.parametrize("one, other, copies", [
    ("folder: in, ignore: '*.hl7'", "folder: in, glob: '*.hl7'", 1),
    ("folder: in, recursive: true", "folder: in/archive, after: delete", 2),
    ("folder: in, after: leave", "folder: in, glob: '*.hl7', after: leave", 2)])
def test_channels_may_share_a_folder_if_neither_takes_the_others_files_away(engine, inbox, one, other, copies):
    write_pair(engine, one, other)
    drop(inbox / "a.hl7", message("A"))
    engine.start()
    wait_until(lambda: count(engine) == copies)
    assert stored(engine) == [message("A")] * copies


def test_a_file_that_fits_two_channels_stays(engine, inbox):
    write_pair(engine, "folder: in, glob: '*ADT*'", "folder: in, glob: '*ORU*'")
    for name in ["ADT-ORU", "z-ADT", "z-ORU"]:
        drop(inbox / name, message(name))
    engine.start()
    wait_until(lambda: names(inbox) == ["ADT-ORU", "archive/z-ADT", "archive/z-ORU"])
    assert sorted(stored(engine)) == [message("z-ADT"), message("z-ORU")]
    assert engine.log.count("fits another channel's glob too") == 2


def test_a_marker_stays_until_the_last_channel_has_taken_its_file(engine, inbox):
    write_pair(engine, "folder: in, glob: '*.adt', marker: .done", "folder: in, glob: '*.oru', marker: .done")
    drop(inbox / "a.adt", message("A"))
    (inbox / "a.oru").touch()  # An empty file waits longer.
    (inbox / "a.done").touch()
    engine.start()
    wait_until(lambda: names(inbox) == ["archive/a.adt", "archive/a.oru"])


def test_the_data_folder_is_not_read(engine):
    engine.write("channels/test.yaml", f"source: {{file: {{folder: '{engine.data}', recursive: true}}}}\nformat: bytes")
    engine.start()
    wait_until(lambda: "data folder is passed over" in engine.log)
    assert stored(engine) == []


def test_the_channels_own_files_are_not_read(engine):
    engine.write("channels/test.yaml", "source: {file: {folder: channels}}\nformat: text")
    assert "the configuration's own files" in levity("check", engine.root, status=1).err


def test_a_message_in_which_a_batch_file_breaks_off_is_not_delivered(engine, start, inbox):
    start()
    drop(inbox / "a.hl7", b"BHS|^~\\&\r" + message("A", "OBX|1||K||4.1") + message("B", "OBX|1||NA||140")[:-2])
    row, = engine.journey("rejected")
    assert row["message"] == 2 and "ends inside this message" in row["cause"]
