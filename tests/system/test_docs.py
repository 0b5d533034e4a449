"""The manual and the example say what the program does."""
import collections
import json
import re
import shlex
import shutil
import textwrap

import pytest

from certificates import Authority
from harness import ROOT, levity
from peers import field, message, unused_port, wait_until
from schemas import kind_of, read_yaml, schema_errors

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def copy_example(engine):
    shutil.copytree(ROOT / "config", engine.root, ignore=shutil.ignore_patterns("data", "in", "out"))


def write_block(engine, block):
    """A block is the file that its first line names, or else a channel, a part of one, or steps."""
    if named := re.match(r"# ([\w./-]+\.yaml)", block):
        return engine.write(named[1], block)
    text = "steps:\n" + textwrap.indent(block, "  ") if re.match(r"(#.*\n)*-", block) else block
    return engine.write("channels/test.yaml", text) if re.search("^source:", text, re.M) else engine.channel(text)


def user_of(engine, path):
    """A channel whose loading reads the file."""
    if kind_of(path) == "steps":
        content = read_yaml(path)
        arguments = dict.fromkeys(content.get("parameters", []) if isinstance(content, dict) else [], "X")
        return engine.channel("steps: " + json.dumps([{"use": {"steps": path.stem, "with": arguments}}]))
    return path if kind_of(path) == "channel" else engine.channel()


@pytest.mark.parametrize("page", sorted((ROOT / "docs/reference").glob("*.md")), ids=lambda page: page.stem)
def test_the_reference_is_what_the_declarations_give(page):
    assert page.read_text() == levity("reference", page.stem).out, "run scripts/reference"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "yaml")], ids=lambda page: page.name)
def test_every_yaml_block_loads_fits_its_schema_and_passes_if_it_is_a_test(engine, page):
    copy_example(engine)
    shutil.rmtree(engine.root / "channels")
    shutil.copy(ROOT / "config/samples/result.hl7", engine.root)
    Authority(engine.root / "tls").issue("levity")
    environment = []
    for block in blocks(page, "yaml"):
        path = write_block(engine, block)
        kind = kind_of(path)
        assert schema_errors(path) == [], block
        if kind == "environment":
            environment = ["--env", path.stem]
        if kind == "test":
            assert levity("test", path).err == "", block
        else:
            variables = {name: "127.0.0.1:6662" for name in re.findall(r"env\.(\w+)", block)}
            assert levity("check", user_of(engine, path), *environment, env=variables).err == "", block


def test_every_link_leads_somewhere():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text())]
    assert links
    for page, target, anchor in links:
        titles = re.findall("^#+ (.*)", (page.parent / target if target else page).read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
        assert not anchor or anchor in anchors, f"{page}: {target}#{anchor}"


def test_the_tutorials_commands_print_what_it_shows(engine):
    tutorial = ROOT / "docs/tutorial.md"
    engine.root.mkdir()
    shutil.copy(ROOT / "config/samples/result.hl7", engine.root)
    found = re.findall("^```(yaml|console)\n(.*?)^```", tutorial.read_text(), re.M | re.S)
    assert {language for language, _ in found} == {"yaml", "console"}
    for language, block in found:
        if language == "yaml":
            write_block(engine, block)
        for command, _, shown in (step.partition("\n") for step in block.split("$ levity ")[1:]):
            assert levity(*shlex.split(command), cwd=engine.root).out.strip() == shown.strip()


def test_every_example_has_tests_and_they_pass():
    results = [json.loads(line) for line in levity("test", "config", "--json", cwd=ROOT).out.splitlines()]

    channels = {path.stem for path in (ROOT / "config/channels").iterdir() if kind_of(path) == "channel"}
    assert {result["file"].split("/")[-1].split(".")[0] for result in results} == channels
    assert levity("check", ROOT / "config").err == ""


def test_the_examples_listen_on_loopback_and_apart():
    addresses = [address for path in (ROOT / "config/channels").iterdir()
                 for address in re.findall("listen: (.*)", path.read_text())]
    assert len(set(addresses)) == len(addresses)
    assert {address.split(":")[0] for address in addresses} == {"127.0.0.1"}


def start_example(engine):
    """Starts a copy of it, with each of its ports moved to one that is free."""
    copy_example(engine)
    ports = collections.defaultdict(unused_port)
    for path in (engine.root / "channels").iterdir():
        path.write_text(re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[port[0]]), path.read_text()))
    return engine.start()


def test_the_example_answers_a_query_and_notes_it(engine):
    with start_example(engine).connect("queries") as client:
        answer = client.send(message("Q1", "QPD|Q22|T1|@PID.3.1^42", kind="QBP^Q22"))

    assert (field(answer, "PID", 3), field(answer, "PID", 19)) == ("42", "")
    audit = engine.root / "out/audit.jsonl"
    wait_until(lambda: audit.exists() and '"patient":"42"' in audit.read_text())


def test_the_example_delivers_its_sample(engine):
    start_example(engine)

    reply = levity("send", f"mllp://127.0.0.1:{engine.port('results')}", ROOT / "config/samples/result.hl7").out

    assert "MSA|AA|LAB0001" in reply
    delivered = wait_until(lambda: list(engine.root.glob("out/ehr/LAB0001-*.hl7")))
    shown = levity("get", '${MSH-5} ${PID-5.1} ${join(OBX[*]-1, ",")} ${join(OBX[*]-3.4, ",")}', *delivered).out
    assert shown == "EHR EXAMPLE 1,2 2951-2,2345-7\n"
    assert wait_until(lambda: list(engine.root.glob("out/archive/LAB0001-*.hl7")))
