import subprocess

import hl7

from peers import message


def test_mllp_send_works_as_a_client(engine, receiver, tmp_path):
    sink = receiver()
    engine.channel(f"destinations: {{out: {{mllp: {{connect: '127.0.0.1:{sink.port}'}}}}}}")
    engine.start()
    messages = [message("A1"), message("A2", "PID|1||7||Müller^Zoë")]
    (tmp_path / "in.hl7").write_bytes(b"".join(messages).replace(b"\r", b"\n"))

    printed = subprocess.run(["/usr/bin/mllp_send", "--loose", "--file", tmp_path / "in.hl7", "--port",
                              str(engine.port()), "127.0.0.1"], check=True, capture_output=True).stdout

    replies = [hl7.parse(reply.strip(b"\x0b\n").decode()) for reply in printed.split(b"\x1c\r")[:-1]]
    assert [(reply["MSA.F1"], reply["MSA.F2"]) for reply in replies] == [("AA", "A1"), ("AA", "A2")]
    # mllp_send takes off each message's last CR.
    assert sink.wait_for(2) == [content.rstrip(b"\r") for content in messages]
