"""Clients of the HTTP source: curl, and a socket that sends exactly what it is given."""
import http.client
import json
import socket
import subprocess
import textwrap
from dataclasses import dataclass

from peers import PATIENCE, wait_until


def http_channel(engine, source="", rest="format: json", name="test", port=0):
    """`source` is more options, as in `path: /a, max_size: 1KiB`."""
    listener = f"source: {{http: {{listen: '127.0.0.1:{port}', {source}}}}}\n"
    return engine.write(f"channels/{name}.yaml", listener + textwrap.dedent(rest))


def stored(engine, count):
    """Waits until the store has just that many messages, and gives the content and the meta of each."""
    def rows():
        found = engine.query("SELECT content, meta FROM message ORDER BY id")
        return [found] if len(found) >= count else None
    found, = wait_until(rows, f"{count} messages")
    assert len(found) == count
    return [(row["content"], json.loads(row["meta"])) for row in found]


def contents(engine, count):
    return [content for content, _ in stored(engine, count)]


def request(body=b"{}", *headers, line="POST / HTTP/1.1"):
    """With `body` as None, it has no Content-Length either."""
    length = [] if body is None else [f"Content-Length: {len(body)}"]
    return "\r\n".join([line, "Host: test", *headers, *length, "", ""]).encode("latin-1") + (body or b"")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data)

    def read(self, with_body=True):
        """The next reply, or None once the other end has closed."""
        if not (line := self.stream.readline()):
            return None
        assert line.startswith(b"HTTP/1.1 "), line
        headers = http.client.parse_headers(self.stream)
        return Reply(int(line.split()[1]), headers, self.stream.read(int(headers["Content-Length"] or 0) * with_body))

    def send(self, *arguments, **options):
        self.write(request(*arguments, **options))
        return self.read()


def send(engine, *arguments, name="test", **options):
    """One request on a connection of its own."""
    with Client(engine.port(name)) as client:
        return client.send(*arguments, **options)


def curl(url, *options, stdin=b""):
    """The status and the body."""
    command = ["curl", "--disable", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", *options, url]
    out = subprocess.run(command, input=stdin, capture_output=True, timeout=PATIENCE).stdout
    return int(out[-3:]), out[:-3]
