"""MLLP senders and receivers on loopback."""
import itertools
import os
import socket
import threading
import time

PATIENCE = 30
_ports = itertools.count()


def wait_until(condition, what=""):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what or condition}"
        time.sleep(0.01)
    return value


def unused_port():
    """For a peer that is to be down. It lies below the ports that the system hands out, and each worker has its own."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    while True:
        port = 10_000 + worker % 100 * 200 + (os.getppid() * 37 + next(_ports)) % 200
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) != 0:
                return port


def message(control_id, *segments, kind="ADT^A01", rest="P|2.5.1"):
    """`rest` is MSH-11 onwards."""
    header = f"MSH|^~\\&|LAB|NORTH|EHR|SOUTH|20270102120000||{kind}|{control_id}|{rest}"
    return "".join(line + "\r" for line in (header, *(segments or ["PID|1||42||Example^Pat"]))).encode()


def field(content, segment, number):
    line = next(line for line in content.split(b"\r") if line.startswith(segment.encode()))
    pieces = line.split(line[3:4])
    index = number - (segment == "MSH")
    return pieces[index].decode() if index < len(pieces) else ""


def ack(content, code="AA", text="", control_id=None):
    named = field(content, "MSH", 10) if control_id is None else control_id
    return f"MSH|^~\\&|EHR||||20270102120000||ACK|R|P|2.5.1\rMSA|{code}|{named}|{text}\r".encode()


def frame(content):
    return b"\x0b" + content + b"\x1c\r"


class Peer:
    """One end of a connection."""

    def __init__(self, connection):
        self.socket, self.pending = connection, bytearray()
        connection.settimeout(PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @classmethod
    def to(cls, port):
        return cls(socket.create_connection(("127.0.0.1", port)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data)

    def read(self):
        """The next frame's content, or None once the other end has closed."""
        searched = 0
        while (end := self.pending.find(b"\x1c\r", searched)) < 0:
            searched = max(len(self.pending) - 1, 0)
            if not (data := self.socket.recv(1 << 20)):
                return None
            self.pending += data
        content = bytes(self.pending[self.pending.index(b"\x0b") + 1:end])
        del self.pending[:end + 2]
        return content

    def send(self, content):
        """Sends a message, and returns its reply."""
        self.write(frame(content))
        return self.read()


class Receiver:
    """Keeps what it gets. `answer(content, peer)` gives the reply to frame and send, or None for none."""

    def __init__(self, answer=None, port=0):
        self.answer = answer or (lambda content, peer: ack(content))
        self.messages, self.peers = [], []
        self.listener = socket.create_server(("127.0.0.1", port))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def ids(self):
        return [field(content, "MSH", 10) for content in list(self.messages)]

    def wait_for(self, count):
        wait_until(lambda: len(self.messages) >= count, f"{count} messages")
        return list(self.messages)

    def close(self):
        for each in [self.listener, *(peer.socket for peer in self.peers)]:
            try:
                each.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass
            each.close()

    def _accept(self):
        try:
            while True:
                self.peers.append(Peer(self.listener.accept()[0]))
                threading.Thread(target=self._serve, args=self.peers[-1:], daemon=True).start()
        except OSError:
            pass

    def _serve(self, peer):
        try:
            while (content := peer.read()) is not None:
                self.messages.append(content)
                if (reply := self.answer(content, peer)) is not None:
                    peer.write(frame(reply))
        except OSError:
            pass
