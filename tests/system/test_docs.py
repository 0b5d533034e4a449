"""The manual and the example say what the program does."""
import re
import shlex
import shutil
import textwrap

import pytest

from harness import ROOT, levity
from peers import unused_port, wait_until

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def copy_example(engine):
    shutil.copytree(ROOT / "config", engine.root, ignore=shutil.ignore_patterns("data", "out"))


@pytest.mark.parametrize("page", sorted((ROOT / "docs/reference").glob("*.md")), ids=lambda page: page.stem)
def test_the_reference_is_what_the_declarations_give(page):
    assert page.read_text() == levity("reference", page.stem).out, "run scripts/reference"


def test_every_yaml_block_loads(engine):
    copy_example(engine)
    checked = 0
    for block in (block for page in PAGES for block in blocks(page, "yaml") if not block.startswith("#")):
        text = "steps:\n" + textwrap.indent(block, "  ") if block.startswith("-") else block
        path = engine.write("channels/test.yaml", text) if text.startswith("source:") else engine.channel(text)
        assert levity("check", path).err == "", block
        checked += 1
    assert checked > 15


def test_every_link_leads_somewhere():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text())]
    assert links
    for page, target, anchor in links:
        titles = re.findall("^#+ (.*)", (page.parent / target if target else page).read_text(), re.M)
        anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
        assert not anchor or anchor in anchors, f"{page}: {target}#{anchor}"


def test_the_tutorials_commands_print_what_it_shows(engine):
    tutorial = ROOT / "docs/tutorial.md"
    engine.write("channels/abnormal.yaml", blocks(tutorial, "yaml")[0])
    shutil.copy(ROOT / "config/samples/result.hl7", engine.root)
    steps = "".join(blocks(tutorial, "console")).split("$ levity ")[1:]
    assert steps
    for command, _, shown in (step.partition("\n") for step in steps):
        assert levity(*shlex.split(command), cwd=engine.root).out.strip() == shown.strip()


def test_the_example_delivers_its_sample(engine):
    copy_example(engine)
    ehr = str(unused_port())
    for path in (engine.root / "channels").iterdir():
        path.write_text(path.read_text().replace("6661", "0").replace("6662", ehr))
    engine.start()

    reply = levity("send", f"mllp://127.0.0.1:{engine.port('results')}", ROOT / "config/samples/result.hl7").out

    assert "MSA|AA|LAB0001" in reply
    delivered = wait_until(lambda: list(engine.root.glob("out/ehr/LAB0001-*.hl7")))
    shown = levity("get", '${MSH-5} ${PID-5.1} ${join(OBX[*]-1, ",")} ${join(OBX[*]-3.4, ",")}', *delivered).out
    assert shown == "EHR EXAMPLE 1,2 2951-2,2345-7\n"
    assert wait_until(lambda: list(engine.root.glob("out/archive/LAB0001-1.hl7")))
