"""Rows become messages."""
import base64
import json
from decimal import Decimal

import pytest

from databases import NATIVE, SERVERS, only
from peers import wait_until

UNSENT = "select id from orders where sent = 0 order by id"
MARK = "update orders set sent = 1 where id = :id"
AFTER = "select id from orders where id > :id order by id"


def channel(engine, database, sql=UNSENT, **options):
    source = {"database": {"url": database.url, "sql": sql, "every": "20ms", **options}}
    engine.write("channels/test.yaml", "source: " + json.dumps(source))
    return engine


def stored(engine, count=0):
    """Waits for that many messages, and returns all that there are."""
    wait_until(lambda: len(engine.query("SELECT id FROM message")) >= count, f"{count} messages")
    return [json.loads(row["content"], parse_float=Decimal)
            for row in engine.query("SELECT content FROM message ORDER BY id")]


def ids(engine, count=0):
    return [row["id"] for row in stored(engine, count)]


def insert(numbers):
    return "insert into orders (id) values " + ", ".join(f"({number})" for number in numbers)


def create(database, numbers, constraint=""):
    database.run(f"create table orders (id integer primary key, sent integer default 0 {constraint})", insert(numbers))


def wait_for_marks(database):
    wait_until(lambda: not database.run(UNSENT), "the marks")


def ids_after_one_more(engine, database, last):
    """A row that is added now shows that another poll has run."""
    database.run(insert([last]))
    wait_until(lambda: last in ids(engine))
    return ids(engine)


def test_flagged_rows_are_stored_and_marked_and_an_empty_poll_is_quiet(engine, database):
    create(database, [1, 2, 3])

    channel(engine, database, UNSENT + " limit 2", mark=MARK).start()

    wait_for_marks(database)
    assert ids_after_one_more(engine, database, 4) == [1, 2, 3, 4]
    assert "error" not in engine.log and "waiting" not in engine.log


@only("sqlite")
def test_a_row_that_is_flagged_anew_comes_again_and_so_do_equal_rows(engine, database):
    database.run("create table orders (id integer, sent integer default 0)", insert([1, 1]))
    channel(engine, database, mark=MARK).start()
    wait_for_marks(database)

    database.run("update orders set sent = 0")

    assert ids(engine, 4) == [1] * 4


@NATIVE
def test_a_mark_that_fails_or_changes_no_row_is_an_error_and_repeats_nothing(engine, database):
    create(database, [1, 2, 3], ", check (sent = 0 or id <> 2)")
    channel(engine, database, mark=MARK).start()
    wait_until(lambda: "error" in engine.log and "`mark` failed" in engine.log)
    database.wait_for("select id from orders where sent = 1", 2)
    engine.stop()

    channel(engine, database, mark=MARK + " and id < 0").start()

    wait_until(lambda: "`mark` changed no row" in engine.log)
    ids_after_one_more(engine, database, 4)
    assert ids_after_one_more(engine, database, 5) == [1, 2, 3, 4, 5]


@only("sqlite")
def test_a_mark_that_leaves_its_row_in_the_query_repeats_it_only_once(engine, database):
    create(database, [1])

    channel(engine, database, mark="update orders set sent = 0 where id = :id").start()

    wait_until(lambda: "comes again although" in engine.log)
    assert ids_after_one_more(engine, database, 2).count(1) == 2


@SERVERS
@pytest.mark.parametrize("obstacle", ["read-only", "lacks a permission"])
def test_a_mark_waits_for_a_database_that_will_not_write_and_repeats_nothing(engine, database, obstacle):
    create(database, [1, 2])

    with database.server.refusing_writes(obstacle):
        channel(engine, database, mark=MARK).start()
        wait_until(lambda: obstacle in engine.log)

    wait_for_marks(database)
    assert ids_after_one_more(engine, database, 3) == [1, 2, 3]


@NATIVE
def test_a_crash_between_storing_and_marking_stores_nothing_twice(engine, database):
    create(database, [1, 2])
    channel(engine, database, mark="update missing set sent = 1 where id = :id").start()
    wait_until(lambda: "`mark` failed" in engine.log)
    engine.kill()

    channel(engine, database, mark=MARK).start()

    wait_for_marks(database)
    assert ids_after_one_more(engine, database, 3) == [1, 2, 3]


@only("postgresql")
def test_a_large_result_is_stored_once_though_the_engine_is_killed(engine, database):
    create(database, range(2500))
    channel(engine, database, mark=MARK).start()
    wait_until(lambda: engine.query("SELECT id FROM message LIMIT 1"))
    engine.kill()

    engine.start()

    wait_for_marks(database)
    assert ids_after_one_more(engine, database, 2500) == list(range(2501))


@SERVERS
def test_polling_goes_on_after_the_server_is_killed(engine, database):
    create(database, range(500))
    channel(engine, database, UNSENT + " limit 20", mark=MARK).start()
    stored(engine, 1)

    database.server.kill()
    database.server.start()

    wait_for_marks(database)
    assert ids_after_one_more(engine, database, 500) == list(range(501))


@only("postgresql")
def test_a_frozen_server_does_not_hold_up_stopping(engine, database):
    create(database, [1])
    channel(engine, database, bookmark={"id": 0}, sql=AFTER, timeout="1h").start()
    stored(engine, 1)

    with database.server.frozen():
        engine.stop()
        engine.start().stop()

    assert ids(engine) == [1]


@SERVERS
def test_a_bookmark_skips_no_row_that_commits_late_even_across_a_restart(engine, database):
    create(database, [1])
    with database.connect() as slow:
        slow.cursor().execute("begin")
        slow.cursor().execute(insert([2]))
        database.run(insert([3]))
        channel(engine, database, AFTER, bookmark={"id": 0}).start()
        assert ids(engine, 2) == [1, 3]
        engine.kill()
        engine.start()

        slow.cursor().execute("commit")

    stored(engine, 3)
    assert ids_after_one_more(engine, database, 4) == [1, 3, 2, 4]


@only("sqlite")
def test_a_bookmark_leaves_behind_what_is_older_than_the_overlap(engine, database):
    create(database, [5])
    database.run("create table asked (id integer)")
    channel(engine, database, ["insert into asked values (:id)", AFTER], bookmark={"id": 0}, overlap="1ms").start()

    def first_asked_after_a_restart():
        engine.stop()
        database.run("delete from asked")
        engine.start()
        return database.wait_for("select id from asked order by rowid", 3)[0]

    wait_until(lambda: first_asked_after_a_restart() == (5,))
    assert ids(engine) == [5]


@only("sqlite")
def test_a_limit_that_cuts_between_rows_with_one_cursor_skips_none(engine, database):
    database.run("create table orders (id integer, day integer)",
                 "insert into orders values (1, 1), (2, 1), (3, 2), (4, 2), (5, 2), (6, 3)")

    channel(engine, database, "select * from orders where day > :day order by day, id limit 3", bookmark={"day": 0})

    assert ids(engine.start(), 6) == [1, 2, 3, 4, 5, 6]


def test_rows_that_share_a_time_are_all_read_through_a_limit(engine, database):
    time = {"mariadb": "datetime(6)", "postgresql": "timestamp"}.get(database.engine, "text")
    database.run(f"create table orders (id integer, changed {time} default '2027-01-02 12:00:00.000001')",
                 insert(range(5)))

    channel(engine, database, "select id, changed from orders where changed > :changed or (changed = :changed and "
            "id > :id) order by changed, id limit 2", bookmark={"changed": "2000-01-01 00:00:00", "id": 0}).start()

    assert ids_after_one_more(engine, database, 5) == list(range(6))


def test_values_arrive_exact(engine, database):
    sqlite = database.engine == "sqlite"
    number, time = ("text", "text") if sqlite else ("decimal(30, 10)", "timestamp(6)")
    scan, note = bytes(range(256)) * 100, 'Müller "🧪"\n' * 5000
    database.run(f"create table orders (id bigint, amount {number}, ratio double precision, taken {time}, born date, "
                 f"scan {database.binary}, note {database.text}, blank text, absent text)")
    with database.connect() as connection:
        connection.cursor().execute(
            f"insert into orders values ({', '.join(['?' if sqlite else '%s'] * 9)})",
            (2**63 - 1, "12345678901234567890.0000000010", 0.125, "2027-01-02T12:00:00.123456", "1980-02-29", scan,
             note, "", None))

    channel(engine, database, "select * from orders", every="1h").start()

    row, = stored(engine, 1)
    assert str(row.pop("amount")) == "12345678901234567890.0000000010"
    assert row == {"id": 2**63 - 1, "ratio": 0.125, "taken": "2027-01-02T12:00:00.123456", "born": "1980-02-29",
                   "scan": base64.b64encode(scan).decode(), "note": note, "blank": "", "absent": None}


@only("postgresql")
def test_postgresqls_own_types(engine, database):
    channel(engine, database, """select true as yes, 'NaN'::numeric as nan, 0.1::float8 + 0.2 as sum,
        '{"a": [1.10]}'::jsonb as nested, timestamptz '2027-01-02 12:00:00-03:30' as taken""", every="1h").start()

    assert stored(engine, 1) == [{"yes": True, "nan": "NaN", "sum": Decimal("0.30000000000000004"),
                                  "nested": {"a": [Decimal("1.10")]}, "taken": "2027-01-02T15:30:00+00:00"}]


@only("sqlite")
def test_a_column_is_found_whatever_its_case(engine, database):
    create(database, [7])
    source = {"url": database.url, "sql": "select id as ID from orders where sent = 0", "mark": MARK}
    engine.write("channels/test.yaml", f"source: {json.dumps({'database': source})}\n"
                 "destinations: {out: {file: {path: 'out/${$.id}.json'}}}")

    engine.start().journey("delivered")

    assert json.loads((engine.root / "out/7.json").read_text()) == {"ID": 7}
    wait_for_marks(database)


@NATIVE
def test_two_columns_of_one_name_are_refused(engine, database):
    channel(engine, database, 'select 1 as id, 2 as "ID"').start()

    wait_until(lambda: "two columns are named" in engine.log)
    assert stored(engine) == []


@only("postgresql")
def test_a_function_and_a_procedure_that_return_a_cursor(engine, database):
    create(database, [1, 2])
    body = f"language plpgsql as $$ declare c refcursor; begin raise notice 'Example^Pat'; open c for {UNSENT}; "
    database.run(f"create function unsent() returns refcursor {body} return c; end $$",
                 f"create procedure fetch_unsent(inout rest refcursor) {body} rest = c; end $$")
    channel(engine, database, "select unsent()", mark=MARK).start()
    wait_for_marks(database)
    engine.stop()

    channel(engine, database, "call fetch_unsent(null)", mark=MARK).start()

    assert ids_after_one_more(engine, database, 3) == [1, 2, 3]
    assert "Example" not in engine.log


@only("mariadb")
def test_a_procedure_that_marks_its_own_rows(engine, database):
    create(database, [1, 2])
    database.run(f"create procedure take() begin {UNSENT} for update; update orders set sent = 1; end")

    channel(engine, database, "call take()").start()

    wait_for_marks(database)
    assert ids_after_one_more(engine, database, 3) == [1, 2, 3]
