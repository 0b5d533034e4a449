"""TLS and `allow` on MLLP's sources and destinations. TCP and HTTP listeners stand on the same code."""
import contextlib
import os
import re
import shutil
import socket
import ssl
import subprocess
import time

import pytest

from certificates import Authority
from harness import LEVITY, ROOT, levity
from peers import PATIENCE, Peer, Receiver, ack, field, frame, message, unused_port, wait_until


@pytest.fixture
def ca(tmp_path):
    return Authority(tmp_path / "ca")


@pytest.fixture
def other_ca(tmp_path):
    return Authority(tmp_path / "other", "other")


class TlsReceiver(Receiver):
    """`context` may be replaced while it runs."""

    def __init__(self, context, answer=None, port=0):
        self.context = context
        super().__init__(answer, port)

    def _serve(self, peer):
        with contextlib.suppress(OSError):
            peer.socket = self.context.wrap_socket(peer.socket, server_side=True, do_handshake_on_connect=False)
            peer.socket.do_handshake()
            super()._serve(peer)


@pytest.fixture
def tls_receiver():
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(TlsReceiver(*arguments)))


def dial(port, context):
    return Peer(context.wrap_socket(Peer.to(port).socket, server_hostname="localhost"))


def code_for(port, context, content=message("A")):
    """MSA-1, or None if TLS is refused."""
    with contextlib.suppress(OSError), dial(port, context) as sender:
        reply = sender.send(content)
        return reply and field(reply, "MSA", 1)


def logged(engine, text):
    return wait_until(lambda: text in engine.log, text)


def relay(engine, port, tls, options=""):
    engine.channel(f"destinations: {{out: {{mllp: {{connect: 'localhost:{port}', tls: {tls}, {options}}}}}}}")
    return engine.start()


@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
def test_openssl_sends_with_a_client_certificate_whose_subject_reaches_meta(engine, ca, version):
    engine.channel("destinations: {out: {file: {path: 'out/${meta.subject}'}}}",
                   f"tls: {{ca: {ca.file}, {ca.issue('engine').yaml}}}")
    lab = ca.issue("lab")
    command = ["openssl", "s_client", "-quiet", version, "-connect", f"127.0.0.1:{engine.start().port()}",
               "-verify_return_error", "-CAfile", ca.file, "-cert", lab.certificate, "-key", lab.key]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as client:
        try:
            client.stdin.write(frame(message("A")))
            client.stdin.flush()
            engine.journey("delivered")
            assert b"MSA|AA|A" in client.stdout.read1()
        finally:
            client.kill()
    assert [path.name for path in (engine.root / "out").iterdir()] == ["CN=lab,O=Example"]


def test_openssl_receives_with_mutual_tls(engine, ca):
    ehr, port = ca.issue("ehr"), unused_port()
    command = ["openssl", "s_server", "-quiet", "-accept", f"127.0.0.1:{port}", "-Verify", "1", "-verify_return_error",
               "-CAfile", ca.file, "-cert", ehr.certificate, "-key", ehr.key]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            server.stdin.write(frame(ack(message("A"))))
            server.stdin.flush()
            identity = ca.issue("engine", password="open sesame")
            relay(engine, port, f"{{ca: {ca.file}, {identity.yaml}, key_password: open sesame}}").send(message("A"))
            engine.journey("delivered")
            assert server.stdout.read1() == frame(message("A"))
        finally:
            server.kill()


def test_a_listener_says_why_it_refuses_each_client_once(engine, ca, other_ca):
    engine.channel(source=f"tls: {{ca: {ca.file}, {ca.issue('engine').yaml}, min_version: 1.3, "
                          "subjects: [lab, pacs.example.org, 'O = Example, CN = ward']}")
    port = engine.start().port()
    old = ca.client(ca.issue("lab"))
    old.maximum_version = ssl.TLSVersion.TLSv1_2
    refused = {"sent no certificate": ca.client(),
               "has expired": ca.client(ca.issue("lab", days=-1)),
               "comes from an unknown CA": ca.client(other_ca.issue("lab")),
               "not among `tls.subjects`": ca.client(ca.issue("laboratory", names=["*.example.org"])),
               "older than `tls.min_version`": old,
               "it refused our certificate": other_ca.client()}
    for context in 2 * list(refused.values()):
        assert code_for(port, context) is None
    with engine.connect() as plain:
        assert plain.send(message("A")) is None
    engine.connect().socket.close()

    for identity in ca.issue("lab"), ca.issue("x", names=["PACS.example.org"]), ca.issue("ward"):
        assert code_for(port, ca.client(identity)) == "AA"
    engine.stop()
    assert [engine.log.count(cause) for cause in [*refused, "plain text to a TLS port"]] == 7 * [1]
    assert engine.log.count("TLS with") == 7 and len(engine.query("SELECT * FROM message")) == 3


def test_a_handshake_has_a_deadline_and_strangers_make_room_first(engine, ca):
    engine.channel(source=f"tls: {{{ca.issue('engine').yaml}}}, max_connections: 2", name="few")
    engine.channel(source=f"tls: {{{ca.issue('other').yaml}}}, connect_timeout: 1s")
    engine.start()
    with engine.connect() as silent, engine.connect() as slow:
        slow.write(b"\x16\x03")
        assert silent.read() is None and slow.read() is None
    assert engine.log.count("TLS with") == 1 and "did not end within connect_timeout" in engine.log

    with dial(engine.port("few"), ca.client()) as sender:
        assert sender.send(message("A"))
        with engine.connect("few") as first, engine.connect("few"):
            assert first.read() is None and sender.send(message("B"))


def test_new_files_are_used_without_a_restart_and_bad_ones_are_not(engine, ca, other_ca):
    first, second = ca.issue("engine", days=5), other_ca.issue("engine")
    engine.channel(source=f"tls: {{certificate: {os.path.relpath(first.certificate, engine.root)}, key: {first.key}}}")
    engine.write("levity.yaml", "")
    port = engine.start().port()
    assert re.search(r"certificate of CN=engine,O=Example in \S+ expires on 2", engine.log)

    with dial(port, ca.client()) as earlier:
        shutil.copy(second.certificate, first.certificate)
        assert code_for(port, ca.client()) == "AA" and "does not belong to" in engine.log
        shutil.copy(second.key, first.key)
        assert code_for(port, other_ca.client()) == "AA" and earlier.send(message("B"))


def test_a_close_without_close_notify_is_normal_between_frames_and_cuts_one_short(engine, ca):
    engine.channel(source=f"tls: {{{ca.issue('engine').yaml}}}")
    large = message("A", "NTE|" + "x" * 3_000_000)
    assert code_for(engine.start().port(), ca.client(), large) == "AA"
    with dial(engine.port(), ca.client()) as sender:
        sender.write(frame(message("B"))[:-9])
    logged(engine, "a frame was never finished")
    engine.stop()
    assert engine.log.count("rejected") == 1 and "TLS with" not in engine.log


def test_a_listener_sends_nothing_that_a_sender_who_never_reads_would_leave_unread(engine, ca, receiver):
    sink = receiver()
    engine.channel(f"destinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}",
                   f"ack: none, tls: {{{ca.issue('engine').yaml}}}")
    sent = [message(each, "NTE|" + "x" * 1_000_000) for each in "ABC"]
    with dial(engine.start().port(), ca.client()) as sender:
        sender.write(b"".join(map(frame, sent)))
    assert sink.wait_for(3) == sent


def test_a_destination_verifies_its_server_and_says_why_it_waits(engine, ca, other_ca, tls_receiver):
    sink = tls_receiver(other_ca.server(other_ca.issue("ehr")))
    relay(engine, sink.port, f"{{ca: {ca.file}}}").send(message("A"))
    logged(engine, "comes from an unknown CA")
    sink.context = ca.server(ca.issue("ehr", days=-1))
    logged(engine, "has expired")
    sink.context = ca.server(ca.issue("ehr", names=["elsewhere.example.org"]))
    logged(engine, "is for another name")
    assert sink.messages == []
    sink.context = ca.server(ca.issue("ehr", days=3))
    assert sink.wait_for(1) == [message("A")] and "the peer CN=ehr,O=Example expires on" in engine.log


def test_lanes_trust_the_cas_of_the_system_and_no_other(engine, ca, other_ca, tls_receiver):
    sink = tls_receiver(other_ca.server(other_ca.issue("ehr")))
    mllp = f"{{connect: 'localhost:{sink.port}', tls: true}}"
    engine.channel(f"destinations: {{out: {{mllp: {mllp}, order_by: MSH-10}}}}")
    engine.start(env={"SSL_CERT_FILE": str(ca.file)}).send(message(1))
    logged(engine, "comes from an unknown CA")
    sink.context = ca.server(ca.issue("ehr"))
    for count in range(1, 6):
        engine.journey("delivered", count)
        engine.send(message(count + 1))


def test_the_example_needs_its_files_once_it_is_enabled_and_then_works(engine, tls_receiver):
    example = (ROOT / "config/channels/partner-lab.yaml").read_text().replace("enabled: false", "")
    engine.write("channels/test.yaml", example)
    assert "levity.pem: No such file" in levity("check", engine.root, status=1).err

    ca = Authority(engine.root / "tls")
    ca.issue("levity")
    sink = tls_receiver(ca.server(ca.issue("ehr", names=["ehr.example.org"]), mutual=True))
    engine.write("channels/test.yaml", example.replace(":6680", ":0").replace(":6681", f":{sink.port}"))
    port, result = engine.start().port(), message("A", kind="ORU^R01")
    assert code_for(port, ca.client(ca.issue("stranger")), result) is None
    assert code_for(port, ca.client(ca.issue("lab.example.org")), result) == "AA"
    assert sink.wait_for(1) == [result]


def test_send_checks_the_name_that_it_asks_for(ca, tls_receiver, receiver):
    names, context = [], ca.server(ca.issue("ehr", names=["ehr.example.org"]))
    context.sni_callback = lambda _, name, __: names.append(name)
    port = tls_receiver(context).port

    def send(*options, status=0, env=None):
        return levity("send", f"mllp://127.0.0.1:{port}", "-", *options, stdin=message("A"), status=status, env=env)
    assert "for another name" in send("--ca", ca.file, status=1).err
    named = ("--set", "tls.server_name=ehr.example.org")
    assert "MSA|AA" in send("--ca", ca.file, *named).out
    assert "unknown CA" in send("--tls", *named, status=1).err
    assert "MSA|AA" in send("--tls", *named, env={"SSL_CERT_FILE": str(ca.file)}).out
    assert "anyone can pose" in send("--set", "tls.verify=false").err
    assert names[:2] == [None, "ehr.example.org"]
    port = receiver().port
    assert "may not speak TLS" in send("--tls", "--set", "connect_timeout=200ms", status=1).err


@pytest.mark.parametrize("options, header", [("ack: none", "P|2.5.1"), ("ack_timeout: 300ms", "P|2.5.1|||NE|NE")])
def test_silence_does_not_deliver_to_a_server_that_may_yet_refuse_us(engine, ca, other_ca, options, header):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        context = ca.server(ca.issue("ehr"), mutual=True)
        tls = f"{{ca: {ca.file}, {other_ca.issue('engine').yaml}}}"
        relay(engine, listener.getsockname()[1], tls, options)
        with engine.connect() as sender:
            sender.write(frame(message("A", rest=header)))
        with listener.accept()[0] as connection:
            incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
            server = context.wrap_bio(incoming, outgoing, server_side=True)
            while not outgoing.pending:
                incoming.write(connection.recv(1 << 16))
                with contextlib.suppress(ssl.SSLWantReadError):
                    server.do_handshake()
            connection.sendall(outgoing.read())
            # The engine's handshake is done, and this server is slow to judge it.
            time.sleep(0.5)
            incoming.write(connection.recv(1 << 16))
            with pytest.raises(ssl.SSLCertVerificationError):
                server.do_handshake()
            connection.sendall(outgoing.read())
            engine.journey("waiting")
        assert engine.query("SELECT * FROM journey WHERE status = 'delivered'") == []


def test_a_sender_that_closes_after_each_message_loses_none_to_unread_tickets(engine, ca, tls_receiver):
    sink = tls_receiver(ca.server(ca.issue("ehr")), lambda content, peer: peer.socket.close())
    sent = [message(each, "NTE|" + "x" * 300_000) for each in "ABCDE"]
    relay(engine, sink.port, f"{{ca: {ca.file}}}", "ack: none, keep_open: false").send(*sent)
    assert sink.wait_for(5) == sent


def test_the_tls_server_is_whoever_listens(engine, ca, receiver):
    sink, port = receiver(), unused_port()
    mutual = f"ca: {ca.file}, {ca.issue('engine').yaml}"
    engine.channel(f"destinations: {{out: {{mllp: {{listen: '127.0.0.1:{port}', tls: {{{mutual}}}}}}}}}")
    engine.write("channels/fetch.yaml", f"""
        source: {{mllp: {{connect: 'localhost:{port}', tls: {{{mutual}}}}}}}
        destinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}""")
    engine.start().send(message("A"))
    sink.wait_for(1)

    # Neither a stranger who stalls nor one who is refused takes the receiver's place.
    with Peer.to(port) as stranger:
        stranger.write(b"\x16")
        assert code_for(port, ca.client()) is None
        logged(engine, "sent no certificate")
        engine.send(message("B"))
        assert sink.wait_for(2) == [message("A"), message("B")]


def test_a_source_that_connects_says_once_why_it_waits(engine, ca, other_ca, tls_receiver):
    sink = tls_receiver(ca.server(ca.issue("ehr"), mutual=True))
    engine.write("channels/test.yaml", f"""
        source: {{mllp: {{connect: '127.0.0.1:{sink.port}', greeting: "\\vHi\\x1c\\r", tls: {{ca: {ca.file}}}}}}}""")
    engine.start()
    wait_until(lambda: len(sink.peers) >= 3)
    sink.answer, sink.context = lambda content, peer: None, ca.server(ca.issue("ehr"))
    assert sink.wait_for(1) == [b"Hi"]
    logged(engine, "connected to")
    assert engine.log.count("it demands a certificate") == 1 and engine.log.count("connected to") == 1


def test_nothing_is_lost_when_the_receiver_or_the_engine_is_killed_under_load(engine, ca, tmp_path):
    port, output, ehr = unused_port(), tmp_path / "received", ca.issue("ehr")
    mutual = f"{{ca: {ca.file}, {ca.issue('engine').yaml}}}"
    engine.channel(f"destinations: {{out: {{mllp: {{connect: 'localhost:{port}', tls: {mutual}}}}}}}", f"tls: {mutual}")
    command = [LEVITY, "listen", f"mllp://127.0.0.1:{port}", "--raw", "--ca", ca.file, "--certificate", ehr.certificate,
               "--key", ehr.key]

    def received():
        return list(dict.fromkeys(re.findall(rb"\^A01\|(\d+)\|", output.read_bytes())))
    engine.start()
    for phase in range(3):
        with output.open("ab") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL) as listener:
            try:
                with dial(engine.port(), ca.client(ca.issue("lab"))) as sender:
                    sender.write(b"".join(frame(message(phase * 100 + each)) for each in range(100)))
                    assert all(field(sender.read(), "MSA", 1) == "AA" for _ in range(100))
                if phase == 1:
                    engine.kill()
                    engine.start()
                wait_until(lambda: len(received()) >= (300 if phase == 2 else phase * 100 + 10))
            finally:
                listener.kill()
    assert received() == [b"%d" % each for each in range(300)]


def test_check_reports_files_and_settings_that_will_not_do(engine, ca):
    good, other, locked = ca.issue("good"), ca.issue("other"), ca.issue("locked", password="open sesame")
    faults = {"true": "a listener needs a certificate",
              "{certificate: missing.pem}": "missing.pem: No such file",
              f"{{certificate: {good.certificate}}}": "holds no private key",
              f"{{certificate: {good.key}}}": "holds no certificate",
              f"{{certificate: {good.certificate}, key: {other.key}}}": "does not belong to",
              f"{{{locked.yaml}}}": "needs a key_password",
              f"{{{locked.yaml}, key_password: '${{env.WRONG}}'}}": "does not open the key",
              f"{{{good.yaml}, subjects: lab}}": "anyone can claim a subject",
              f"{{{good.yaml}, server_name: lab}}": "for the side that connects"}
    for index, tls in enumerate(faults):
        engine.channel(source=f"tls: {tls}", name=f"c{index}")
    errors = levity("check", engine.root, status=1, env={"WRONG": "hunter2"}).err
    for index, cause in enumerate(faults.values()):
        assert re.search(f"c{index}.yaml:1:\\d+: error: .*{cause}", errors)
    assert "hunter2" not in errors


def test_allow_turns_others_away_from_sources_and_destinations(engine):
    port = unused_port()
    engine.channel(f"destinations: {{out: {{mllp: {{listen: '127.0.0.1:{port}', allow: 127.0.0.0/31}}}}}}",
                   "allow: ['::1', 127.0.0.1]")
    engine.start()
    with Peer.to(port) as wanted, contextlib.ExitStack() as strangers:
        for target in 3 * [engine.port(), port]:
            with contextlib.suppress(ConnectionResetError):
                strangers.enter_context(socket.create_connection(("127.0.0.1", target), PATIENCE, ("127.0.0.2", 0)))
        engine.send(message("A"))
        assert wanted.read() == message("A")
        wanted.write(frame(ack(message("A"))))
    assert engine.log.count("refused a connection from 127.0.0.2, which is not in `allow`") == 2
