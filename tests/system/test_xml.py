"""XML through the built program, and the module that holds its libraries."""
import shutil
import subprocess
from pathlib import Path

from harness import LEVITY, ROOT, levity
from peers import message, wait_until


def has_loaded_xerces(engine):
    return "libxerces" in Path(f"/proc/{engine.process.pid}/maps").read_text()


def test_a_configuration_without_xml_loads_no_xml_library(engine):
    engine.channel("destinations: {out: {file: {path: 'out/${meta.id}'}}}")
    engine.start()
    assert not has_loaded_xerces(engine)


def test_a_channel_edits_xml_and_keeps_the_rest(engine):
    engine.channel("""
        format: xml
        steps:
          - set:
              xpath("//id/@root"): ${xpath("//name")}
        destinations: {out: {file: {path: 'out/${meta.id}.xml'}}}
        """)
    sample = engine.write("a.xml", "<a xmlns='urn:a'><id root=''/><name>A &#38; B</name></a>")
    engine.start()
    assert has_loaded_xerces(engine)

    levity("send", f"mllp://127.0.0.1:{engine.port()}", sample)

    written = wait_until(lambda: list(engine.root.glob("out/*.xml")))
    assert written[0].read_text() == "<a xmlns='urn:a'><id root='A &amp; B'/><name>A &#38; B</name></a>"


def test_several_messages_go_to_xml_and_back(tmp_path):
    original = tmp_path / "two.hl7"
    original.write_bytes(message("A", "PID|1||1~2||Ash^Ann") + message("B", "NTE|1||one\\.br\\two", kind="ORU^R01"))
    converted = tmp_path / "two.xml"
    converted.write_text(levity("convert", "--to", "xml", "--to-option", "indent=2", original).out)

    assert levity("get", 'xpath("//MSH.10")', converted).out == "A\nB\n"
    assert levity("convert", "--to", "hl7", converted).out == levity("convert", "--to", "hl7", original).out


def test_the_example_schema_and_stylesheet_make_an_order(engine):
    for folder in "schemas", "xslt":
        shutil.copytree(ROOT / "config" / folder, engine.root / folder)
    channel = engine.channel("""
        format: xml
        steps:
          - xsd: schemas/order.xsd
          - xslt: {file: xslt/order-to-orm.xsl, parameters: {id: A1}, output: hl7}
        destinations: {lab: {file: {path: 'out/${meta.id}'}}}
        """)
    order = b'<order mrn="007"><test>BMP</test></order>'

    assert levity("try", channel, "-", "--destination", "lab", stdin=order).out.endswith(
        "|A1|P|2.5.1\rPID|1||007\rORC|NW\rOBR|1|||BMP\r")
    refused = levity("try", channel, "-", stdin=order.replace(b"BMP", b"B|P"), status=1)
    assert "does not fit schemas/order.xsd at line 1" in refused.out + refused.err


def test_the_module_is_found_where_it_is_installed(tmp_path):
    for folder in "bin", "lib/levity":
        (tmp_path / folder).mkdir(parents=True)
    program = shutil.copy(LEVITY, tmp_path / "bin")

    def get():
        return subprocess.run([program, "get", "--format", "xml", 'xpath("/a")', "-"], input="<a>1</a>", text=True,
                              capture_output=True, check=False)

    assert "levity-xml.so is neither beside the program" in get().stderr
    shutil.copy(Path(LEVITY).with_name("levity-xml.so"), tmp_path / "lib/levity")
    assert get().stdout == "1\n"
