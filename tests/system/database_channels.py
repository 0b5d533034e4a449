"""Channels that write to a database."""
import json

from peers import message, wait_until

INSERT = "insert into result (id) values (:id)"


def channel(engine, database, sql=INSERT, parameters=None, top="", beside=None, **options):
    parameters = {"id": "${MSH-10}"} if parameters is None else parameters
    destination = {"database": {"url": database.url, "sql": sql, "parameters": parameters, **options},
                   "tries": 1, **(beside or {})}
    return engine.channel(f"{top}\ndestinations: {json.dumps({'db': destination})}")


def queue_up(engine, path, *messages):
    """Starts the engine with all of these waiting, so that they share a batch."""
    text = path.read_text()
    path.write_text(text.replace('"tries"', '"start": "paused", "tries"'))
    engine.start().send(*messages)
    waiting = "SELECT 1 FROM ticket JOIN queue ON id = queue WHERE name = 'test/db'"
    wait_until(lambda: len(engine.query(waiting)) >= len(messages))
    engine.stop()
    path.write_text(text)
    engine.start()


def numbered(ids):
    return [message(str(each)) for each in ids]


def ids_in(database):
    return database.column("select id from result order by n")


def create(database, constraint=""):
    database.run(f"create table result (n {database.serial}, id integer {constraint})")
