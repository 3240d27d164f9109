import signal

from tests.cli.bots import write_field
from tests.cli.resuming import FRIDAY, running, stored
from tests.support import eventually, referee


def test_after_ctrl_c_the_report_has_every_stored_match(tmp_path):
    words = [*FRIDAY, *write_field(tmp_path, "ab"), "--deals", 100_000, "--report", "live"]
    with running(words, tmp_path) as process:
        eventually(lambda: stored(tmp_path) >= 4)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    referee("report", "fresh", "--tournament", "friday", cwd=tmp_path)
    live, fresh = ({p.name for p in (tmp_path / site).rglob("*")} for site in ("live", "fresh"))
    assert live == fresh
