"""Messages become rows."""
import datetime
import json
from decimal import Decimal

from database_channels import INSERT, channel, create, ids_in, numbered, queue_up
from databases import SERVERS, only
from peers import field, message, wait_until


def test_each_result_becomes_a_row_and_its_text_stays_text(engine, database):
    database.run(f"create table result (n {database.serial}, mrn text, code text, value {database.text})")
    channel(engine, database, "insert into result (mrn, code, value) /* :not */ values (:mrn, ':', :value) -- it's",
            {"mrn": "${PID-3.1}", "value": r'${join(OBX-5[*], "\n")}'}, beside={"steps": [{"split": "OBX"}]})
    long = "Müller 🧪 " * 5000

    engine.start().send(message("1", "PID|1||007", r"OBX|1|TX|||'); drop table result; -- :mrn \E\n ?~second",
                                'OBX|2|TX|||' + long))

    assert database.wait_for("select mrn, code, value from result order by n", 2) == [
        ("007", ":", "'); drop table result; -- :mrn \\n ?\nsecond"), ("007", ":", long)]


def test_null_empty_and_missing(engine, database):
    database.run("create table result (a text, b text, c text, d integer)")
    channel(engine, database, "insert into result values (:a, :b, :c, :d)",
            {"a": "${PID-2}", "b": "${PID-3}", "c": "${PID-30}", "d": "${default(PID-3, null)}"})

    engine.start().send(message("1", 'PID|1|""||x'))

    assert database.wait_for("select * from result", 1) == [(None, "", "", None)]


@only("postgresql", "mariadb", "odbc-postgresql")
def test_decimals_times_and_bytes_are_exact(engine, database):
    time = "datetime(6)" if database.engine == "mariadb" else "timestamp"
    database.run(f"create table result (amount decimal(30, 10), taken {time}, born date, scan {database.binary})")
    channel(engine, database, "insert into result values (:amount, :taken, :born, :scan)",
            {"amount": "${number(OBX-2)}", "taken": "${time(OBX-3)}", "born": "${time(OBX-4)}",
             "scan": "${from_hex(OBX-5)}"}, top="time_zone: Europe/Oslo")
    result = "OBX|1|12345678901234567890.0000000001|20270102120000.1234-0330|19800229|00ff5c27"

    engine.start().send(message("1", result))

    assert database.wait_for("select * from result", 1) == [
        (Decimal("12345678901234567890.0000000001"), datetime.datetime(2027, 1, 2, 16, 30, 0, 123400),
         datetime.date(1980, 2, 29), b"\0\xff\\'")]


@only("postgresql", "odbc-postgresql")
def test_a_column_with_a_zone_gets_the_instant_even_in_the_hour_that_repeats(engine, database):
    database.run("create table result (taken timestamptz)")
    channel(engine, database, "insert into result values (:taken)", {"taken": "${time(MSH-10)}"},
            top="time_zone: Europe/Oslo")

    engine.start().send(*numbered(["20271031023000+0200", "20271031023000+0100"]))

    assert database.wait_for("select to_char(taken at time zone 'UTC', 'HH24:MI') from result order by 1", 2) == [
        ("00:30",), ("01:30",)]


@only("mariadb")
def test_mariadb_gets_the_instant_in_a_timestamp_and_the_channels_clock_in_a_datetime(engine, database):
    database.run("create table result (instant timestamp, clock datetime)")
    channel(engine, database, "insert into result values (:taken, :taken)", {"taken": "${time(MSH-10)}"},
            top="time_zone: Europe/Oslo")

    engine.start().send(*numbered(["20271031023000+0200", "20271031023000+0100"]))

    first = int(datetime.datetime(2027, 10, 31, 0, 30, tzinfo=datetime.timezone.utc).timestamp())
    clock = datetime.datetime(2027, 10, 31, 2, 30)
    assert database.wait_for("select unix_timestamp(instant), clock from result order by 1", 2) == [
        (first, clock), (first + 3600, clock)]


@only("odbc-sqlite")
def test_other_odbc_databases_get_the_channels_clock_without_an_offset(engine, database):
    database.run("create table result (taken text)")
    channel(engine, database, "insert into result values (:taken)", {"taken": "${time(MSH-10)}"},
            top="time_zone: Europe/Oslo")

    engine.start().send(message("20270102120000.1234-0330"))

    assert database.wait_for("select taken from result", 1) == [("2027-01-02 16:30:00.1234",)]


@only("postgresql")
def test_postgresql_keeps_backslashes_in_bytes_and_refuses_to_cut_text_at_nul(engine, database):
    database.run(f"create table result (n {database.serial}, id text, raw bytea)")
    path = channel(engine, database, "insert into result (id, raw) values (:id::text || $q$:'$q$, :raw)",
                   {"id": "${PID-1}", "raw": "${PID-2}"})

    queue_up(engine, path, message("1", r"PID|a|\E\x41"), message("2", r"PID|b\X00\c|"), message("3", r"PID|d|\X00\e"))

    assert database.wait_for("select id, raw from result order by n", 2) == [("a:'", b"\\x41"), ("d:'", b"\0e")]
    assert "NUL" in engine.journey("set aside")[0]["cause"]


@only("mariadb")
def test_a_lax_mariadb_neither_cuts_nor_garbles_a_value(engine, database):
    database.run("create table result (id varchar(3) charset latin1) engine MyISAM")
    path = channel(engine, database, parameters={"id": "${PID-1}"})

    queue_up(engine, path, *[message("1", "PID|" + value) for value in ("ü", "long", "🧪", "x" * 2_000_000, "end")])

    assert [row["code"] for row in engine.journey("set aside", 3)] == ["data"] * 3
    assert database.wait_for("select id from result", 2) == [("ü",), ("end",)]


def test_a_bad_row_in_a_batch_fails_alone_with_all_its_statements(engine, database):
    create(database, "unique check (id > 0)")
    database.run("create table audit (id integer)")
    path = channel(engine, database, ["insert into audit values (:id)", INSERT], {"id": "${number(MSH-10)}"})

    queue_up(engine, path, *numbered([1, 2, -987654, 3, "x", 2, 4]))

    engine.journey("delivered", 4)
    refused = engine.journey("set aside", 3)
    assert ids_in(database) == sorted(database.column("select id from audit")) == [1, 2, 3, 4]
    repeated = "constraint" if database.odbc and not database.server else "duplicate"
    assert [row["code"] for row in refused] == ["constraint", "invalid", repeated]
    assert refused[0]["detail"] and "987654" not in engine.log


@only("postgresql")
def test_waiting_messages_share_a_commit(engine, database):
    create(database)

    queue_up(engine, channel(engine, database, batch=10), *numbered(range(20)))

    assert len(set(database.wait_for("select xmin::text from result", 20))) == 2


@only("postgresql", "sqlite")
def test_a_row_that_fails_only_at_the_commit_fails_alone(engine, database):
    database.run("create table known (id integer primary key)", "insert into known values (1), (2), (4), (5)")
    create(database, "references known deferrable initially deferred")

    queue_up(engine, channel(engine, database), *numbered(range(1, 6)))

    engine.journey("delivered", 4)
    assert ids_in(database) == [1, 2, 4, 5]


@only("mariadb")
def test_a_procedure_that_rolls_back_undoes_no_other_message(engine, database):
    create(database)
    database.run("create procedure put(x integer) "
                 "if x = 2 then rollback; else insert into result (id) values (x); end if")

    queue_up(engine, channel(engine, database, "call put(:id)"), *numbered([1, 2, 3]))

    engine.journey("delivered", 3)
    assert ids_in(database) == [1, 3]


@only("postgresql")
def test_channels_share_the_connections_of_a_named_database(engine, database):
    database.run("create table result (id integer, connection integer default pg_backend_pid())")
    engine.write("levity.yaml", "databases: {warehouse: {url: '${env.URL}', connections: 1}}")
    destination = {"database": {"name": "warehouse", "sql": INSERT, "parameters": {"id": "${MSH-10}"}},
                   "order_by": "MSH-10"}
    for name in ("one", "two"):
        engine.channel("destinations: " + json.dumps({"db": destination}), name=name)
    engine.start(env={"URL": database.url})

    for name in ("one", "two"):
        engine.send(*numbered(range(10)), name=name)

    assert len(set(database.wait_for("select connection from result", 20))) == 1


@SERVERS
def test_tls_with_a_private_ca_and_a_client_certificate(engine, database):
    database.run("create table result (id text)")
    client = database.server.authority.issue("client", password="key word")
    proof = {"postgresql": "select client_dn from pg_stat_ssl where pid = pg_backend_pid()",
             "mariadb": "select variable_value from information_schema.session_status "
                        "where variable_name = 'ssl_version'"}[database.engine]
    channel(engine, database, "insert into result " + proof, {},
            tls={"ca": str(database.server.authority.file), "certificate": str(client.certificate),
                 "key": str(client.key), "key_password": "key word"})

    engine.start().send(message("1"))

    assert database.wait_for("select id from result", 1)[0][0] in ("/O=Example/CN=client", "TLSv1.3")


@SERVERS
def test_tls_refuses_an_unknown_ca_and_another_name(engine, database):
    create(database)
    trusted = {"ca": str(database.server.authority.file)}
    for options in ({"tls": True}, {"tls": trusted, "url": database.url.replace("127.0.0.1", "localhost")}):
        channel(engine, database, **options)
        engine.start().send(message("1"))

        wait_until(lambda: "TLS with the database failed" in engine.log)
        engine.stop()
    assert ids_in(database) == []


def answering(timeout):
    """The answer has the reply's JSON in NTE-1."""
    answer = "MSH|^~\\&|||||||RSP|R|P|2.5.1\nMSA|AA\nNTE|${content()}"
    return "reply: " + json.dumps({"from": "db", "timeout": timeout, "steps": [{"build": {"hl7": answer}}]})


def test_the_rows_of_the_last_result_answer_a_request(engine, database):
    create(database)
    channel(engine, database, ["select 1", "select id from result where id < :id order by id", INSERT],
            top=answering("30s"))

    with engine.start().connect() as sender:
        answers = [json.loads(field(sender.send(content), "NTE", 1)) for content in numbered([1, 2, 3])]

    assert answers == [[], [{"id": 1}], [{"id": 1}, {"id": 2}]]


@only("postgresql")
def test_a_request_that_has_timed_out_is_not_committed(engine, database):
    create(database)
    channel(engine, database, [INSERT, "select pg_advisory_xact_lock(1)"], top=answering("300ms"))
    with database.connect() as other, engine.start().connect() as sender:
        other.cursor().execute("select pg_advisory_lock(1)")

        assert field(sender.send(message("1")), "MSA", 1) == "AR"

    engine.stop()
    assert ids_in(database) == []
