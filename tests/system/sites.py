"""HTTP servers and proxies on loopback. Run as a program, it is a server that can be killed: see `Process`."""
import contextlib
import json
import select
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from peers import PATIENCE, unused_port, wait_until


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    handler: BaseHTTPRequestHandler
    time: float

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    def begin(self, headers=None, status=200):
        """Starts a response by hand. Its body is chunked, unless `headers` say otherwise."""
        self.handler.close_connection = True
        self.handler.start(status, {"Transfer-Encoding": "chunked", **(headers or {})})

    def chunk(self, data):
        """An empty one ends the body."""
        self.write(b"%x\r\n%s\r\n" % (len(data), data))

    def write(self, data):
        self.handler.wfile.write(data)

    def hang(self):
        """Until the client goes away."""
        self.handler.rfile.read(1)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = PATIENCE

    def handle(self):
        self.server.connections.append(self.connection)
        with contextlib.suppress(OSError):
            super().handle()

    def start(self, status, headers):
        self.send_response_only(status)
        for name, value in {"Date": self.date_time_string(), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()

    def serve(self):
        size = int(self.headers.get("Content-Length", 0))
        request = Request(self.command, self.path, self.headers, self.rfile.read(size), self, time.monotonic())
        self.server.requests.append(request)
        answer = self.server.answer(request) if len(request.body) == size else None
        if answer is None:
            self.close_connection = True
            return
        status, body, headers = (*answer, {})[:3] if isinstance(answer, tuple) else (answer, b"", {})
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.start(status, {"Content-Length": len(body), **headers})
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = serve

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Keeps its requests. `answer(request)` gives a status, `(status, body[, headers])`, or None to close."""

    def __init__(self, answer=lambda request: 200, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.answer, self.requests, self.connections, self.port = answer, [], [], self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def wait_for(self, count):
        wait_until(lambda: len(self.requests) >= count, f"{count} requests")
        return list(self.requests)

    def close(self):
        self.shutdown()
        self.server_close()


def in_turn(*answers):
    """Gives each answer once, and the last for ever. One may be a function of the request."""
    waiting = list(answers)

    def answer(request):
        due = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return due(request) if callable(due) else due
    return answer


def relay(near, site):
    """Passes bytes both ways until either side closes."""
    with socket.create_connection(("127.0.0.1", site.port)) as far:
        while ready := select.select([near, far], [], [], PATIENCE)[0]:
            if not (data := ready[0].recv(1 << 16)):
                return
            (far if ready[0] is near else near).sendall(data)


def tunnel_to(site):
    """A proxy's answer to CONNECT. It leads to that site, whatever is asked."""
    def answer(request):
        request.handler.start(200, {})
        relay(request.handler.connection, site)
    return answer


class Socks(Site):
    """A SOCKS5 proxy that leads to `site`, whatever is asked. It keeps the addresses that are asked for."""

    def __init__(self, site, login):
        super().__init__()
        self.site, self.login = site, login

    def finish_request(self, near, _):
        def read(count):
            return near.recv(count, socket.MSG_WAITALL)

        with contextlib.suppress(OSError, IndexError):
            read(read(2)[1])
            near.sendall(b"\5\2")  # A user and password are wanted (RFC 1929).
            known = (read(read(2)[1]), read(read(1)[0])) == self.login
            near.sendall(b"\1\0" if known else b"\1\1")
            by_name = read(4)[3] == 3
            self.requests.append(read(read(1)[0]).decode() if by_name else socket.inet_ntoa(read(4)))
            read(2)
            near.sendall(b"\5\0\0\1" + bytes(6))
            relay(near, self.site)


class Process:
    """A server in a process of its own. It notes each POST in a file, and has `count` numbered records to give."""

    def __init__(self, folder, count):
        self.file, self.count, self.port, self.process = folder / "posted", count, unused_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.file.touch()

    def __enter__(self):
        command = [sys.executable, __file__, str(self.port), self.file, str(self.count)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        assert self.process.stdout.readline() == b"ready\n"
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def posted(self):
        """Each request's target and idempotency key."""
        return [tuple(line.split()) for line in self.file.read_text().split("\n")[:-1]]


def serve_records(request, count):
    """Slowly, so that a kill falls in the middle: pages of five, or a stream of events or of lines."""
    numbers = range(int(request.headers.get("Last-Event-ID") or request.query.get("after", 0)) + 1, count + 1)
    if request.target.startswith("/pages"):
        time.sleep(0.02)
        link = {"Link": f"<?after={numbers[4]}>; rel=next"} if numbers[5:] else {}
        return 200, [{"n": n} for n in numbers[:5]], link
    events = request.target.startswith("/events")
    request.begin({"Content-Type": "text/event-stream" if events else "application/x-ndjson"})
    for n in numbers:
        request.chunk((b"id: %d\ndata: " % n if events else b"") + b'{"n":')
        time.sleep(0.004)
        request.chunk(b" %d}\n\n" % n)
    return request.hang()


def main(port, path, count):
    with Path(path).open("a", buffering=1) as posted:
        def answer(request):
            if request.method == "GET":
                return serve_records(request, int(count))
            posted.write(f"{request.target} {request.headers['Idempotency-Key']}\n")
            time.sleep(0.003)
            return 200
        Site(answer, int(port))
        print("ready", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
