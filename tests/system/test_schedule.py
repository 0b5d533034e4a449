import json
from datetime import datetime, timedelta

from harness import levity
from peers import message, wait_until


def test_each_firing_comes_once_across_a_crash(engine):
    engine.write("channels/test.yaml", """
        source: {schedule: {cron: '* * * * * *', time_zone: Asia/Kolkata, missed: all}}
        destinations: {out: {file: {path: 'out/${meta.id}.json'}}}""")
    engine.start().journey("delivered")
    engine.kill()
    rows = engine.start().journey("delivered", 3)
    times = [datetime.fromisoformat(json.loads(row["came_in"])["due"]) for row in rows]
    assert times == [times[0] + timedelta(seconds=number) for number in range(len(times))]
    assert times[0].utcoffset() == timedelta(hours=5, minutes=30)


def test_fixed_content_goes_out_at_an_interval(engine, receiver):
    ehr = receiver()
    engine.write("channels/test.yaml", f"""
        source: {{schedule: {{every: 50ms, content: {json.dumps(message("PING").decode())}}}}}
        format: hl7
        destinations: {{ehr: {{mllp: {{connect: '127.0.0.1:{ehr.port}'}}}}}}""")
    engine.start()
    wait_until(lambda: ehr.ids()[:3] == ["PING"] * 3)


def test_content_that_does_not_parse_is_refused_at_the_start(engine):
    engine.write("channels/test.yaml", "source: {schedule: {cron: '@yearly', content: ping}}\nformat: hl7")
    assert "not HL7" in levity("run", engine.root, "--data", engine.data, status=1).err


def test_a_schedule_needs_its_times(engine):
    engine.write("channels/test.yaml", "source: {schedule: {}}")
    assert "`every`" in levity("check", engine.root, status=1).err
