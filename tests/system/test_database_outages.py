"""A database destination while its database cannot be used."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from database_channels import INSERT, channel, create, ids_in, numbered, queue_up
from databases import NATIVE, SERVERS, only
from peers import field, message, wait_until


def test_a_missing_table_is_waited_for(engine, database):
    channel(engine, database)
    engine.start().send(*numbered([1, 2]))
    wait_until(lambda: "does not exist" in engine.log)

    create(database)

    engine.journey("delivered", 2)
    assert ids_in(database) == [1, 2]


@only("postgresql", "mariadb", "odbc-postgresql")
@pytest.mark.parametrize("obstacle", ["read-only", "lacks a permission"])
def test_a_database_that_will_not_write_is_waited_for(engine, database, obstacle):
    create(database)
    channel(engine, database)

    with database.server.refusing_writes(obstacle):
        engine.start().send(*numbered([1, 2]))
        wait_until(lambda: obstacle in engine.log)
        assert ids_in(database) == []

    engine.journey("delivered", 2)
    assert ids_in(database) == [1, 2]


@only("postgresql", "mariadb", "odbc-postgresql")
def test_a_batch_that_loses_a_deadlock_is_written_again_and_once(engine, database):
    create(database)
    database.run("create table bed (id integer primary key, uses integer)", "create table ballast (id integer)",
                 "insert into bed values (1, 0), (2, 0), (3, 0)")
    path = channel(engine, database, [INSERT, "update bed set uses = uses + 1 where id = :id"],
                   {"id": "${number(MSH-10)}"})
    # PostgreSQL undoes the transaction that first looks for a deadlock, and MariaDB the one that has written less.
    win, blocked = {
        "postgresql": ("set deadlock_timeout = '1h'",
                       "select 1 from pg_locks where not granted having count(*) = {}"),
        "mariadb": ("insert into ballast select seq from seq_1_to_100",
                    "select 1 from information_schema.processlist where left(info, 10) = 'update bed' "
                    "and state = 'Updating' and time_ms > 500 having count(*) = {}")}[database.engine]
    take = "update bed set uses = 10 where id = {}".format
    with ThreadPoolExecutor() as pool, database.connect() as rival, database.connect() as gate:
        for connection, statements in ((gate, ["begin", take(2)]), (rival, ["begin", win, take(3)])):
            for statement in statements:
                connection.cursor().execute(statement)
        queue_up(engine, path, *numbered([1, 2, 3]))
        database.wait_for(blocked.format(1), 1)
        taking = pool.submit(rival.cursor().execute, take(1))
        database.wait_for(blocked.format(2), 1)

        gate.cursor().execute("commit")

        wait_until(lambda: "another transaction stands in the way" in engine.log)
        taking.result()
        rival.cursor().execute("commit")

    engine.journey("delivered", 3)
    assert ids_in(database) == [1, 2, 3]
    assert database.column("select uses from bed") == [11, 11, 11]


@SERVERS
def test_a_refused_login_is_waited_for_and_its_password_is_never_shown(engine, database):
    channel(engine, database, password="wrong-Pa55")

    engine.start().send(message("1"))

    wait_until(lambda: "refused the login" in engine.log)
    assert "Pa55" not in engine.log + str([tuple(row) for row in engine.journey("waiting")])
    assert "s3cret" not in engine.log


@NATIVE
def test_a_lock_is_waited_for_past_the_timeout_and_nothing_is_written_twice(engine, database):
    create(database)
    channel(engine, database, timeout="300ms")
    locks = {"sqlite": ["begin exclusive"], "postgresql": ["begin", "lock result"],
             "mariadb": ["lock table result write"]}
    with database.connect() as other:
        for statement in locks[database.engine]:
            other.cursor().execute(statement)

        engine.start().send(message("1"))

        wait_until(lambda: "did not answer in time" in engine.log)
    engine.stop()
    channel(engine, database)
    engine.start().journey("delivered")
    assert ids_in(database) == [1]


@SERVERS
def test_stopping_cancels_a_statement_at_the_server(engine, database):
    sleep, running = {
        "postgresql": ("select pg_sleep(600)", "select 1 from pg_stat_activity where wait_event = 'PgSleep'"),
        "mariadb": ("select benchmark(1e12, md5(sleep(1)))",
                    "select 1 from information_schema.processlist where info like 'select bench%'")}[database.engine]
    channel(engine, database, sleep, {}, timeout="1h")
    engine.start().send(message("1"))
    database.wait_for(running, 1)

    engine.stop()

    wait_until(lambda: not database.run(running))


@only("postgresql", "mariadb", "odbc-postgresql")
def test_a_frozen_server_does_not_hold_up_stopping(engine, database):
    create(database)
    channel(engine, database, timeout="1h")
    engine.start().send(message("1"))
    engine.journey("delivered")

    with database.server.frozen():
        engine.send(message("2"))
        engine.stop()
        channel(engine, database, timeout="100ms")
        engine.start()
        wait_until(lambda: "did not answer in time" in engine.log)
        engine.stop()

    channel(engine, database)
    engine.start().journey("delivered", 2)
    assert ids_in(database) == [1, 2]


@only("postgresql", "mariadb", "odbc-postgresql")
def test_nothing_is_lost_when_the_server_is_killed_under_load(engine, database):
    create(database)
    channel(engine, database)
    engine.start().send(*numbered(range(50)))
    database.wait_for("select id from result", 1)

    with engine.connect() as sender:
        for number in range(50, 300):
            assert field(sender.send(message(str(number))), "MSA", 1) == "AA"
            if number == 150:
                database.server.kill()
    database.server.start()

    engine.journey("delivered", 300)
    assert list(dict.fromkeys(ids_in(database))) == list(range(300))


@NATIVE
def test_nothing_is_lost_when_the_engine_is_killed_under_load(engine, database):
    create(database)
    channel(engine, database, batch=10)
    for first in (0, 100):
        engine.start().send(*numbered(range(first, first + 100)))
        engine.kill()

    engine.start().journey("delivered", 200)

    assert list(dict.fromkeys(ids_in(database))) == list(range(200))
    assert len(ids_in(database)) <= 200 + 2 * 10


def create_with_slow_commits(database):
    """A commit waits for advisory lock 1, and cannot be cancelled."""
    create(database, "unique")
    database.run("create function slow() returns trigger language plpgsql as "
                 "'begin loop begin perform pg_advisory_xact_lock(1); return null; "
                 "exception when query_canceled then null; end; end loop; end'",
                 "create constraint trigger slow after insert on result initially deferred "
                 "for each row execute function slow()")


@only("postgresql")
@pytest.mark.parametrize("engine_dies", [False, True])
def test_a_batch_whose_commit_went_unheard_does_not_collide_with_itself(engine, database, engine_dies):
    create_with_slow_commits(database)
    with database.connect() as other:
        other.cursor().execute("select pg_advisory_lock(1)")
        queue_up(engine, channel(engine, database, timeout="1h" if engine_dies else "1s"), *numbered(range(8)))
        database.wait_for("select 1 from pg_stat_activity where wait_event = 'advisory'", 1)
        if engine_dies:
            engine.kill()
            engine.start()
        else:
            wait_until(lambda: "did not say whether it has committed" in engine.log)

    assert "probably by an earlier try" in engine.journey("delivered", 8)[0]["cause"]
    assert "message 1 counts as delivered" in engine.log
    assert ids_in(database) == list(range(8))
    engine.send(message("3"))
    assert engine.journey("set aside")[0]["code"] == "duplicate"


@only("postgresql")
def test_a_key_that_another_writer_took_after_a_failed_commit_is_a_refusal(engine, database):
    create_with_slow_commits(database)
    committing = "from pg_stat_activity where wait_event = 'advisory'"
    with database.connect() as other:
        other.cursor().execute("select pg_advisory_lock(1)")
        queue_up(engine, channel(engine, database, timeout="1h"), *numbered([1, 2, 3]))
        database.wait_for("select 1 " + committing, 1)
        engine.kill()
        database.run("select pg_terminate_backend(pid) " + committing)
        wait_until(lambda: not database.run("select 1 " + committing))
    database.run("insert into result (id) values (2)")

    engine.start()

    wait_until(lambda: 3 in ids_in(database))
    assert "counts as delivered" not in engine.log
    assert [(row["message"], row["code"]) for row in engine.journey("set aside")] == [(2, "duplicate")]
