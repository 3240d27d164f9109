"""`serve --report`."""

import threading
import time
from pathlib import Path

from referee.errors import RefereeError
from referee.service.events import log
from referee.store import Store
from referee.store.tournaments import Tournament

_REPORT_SECONDS = 5
_REST_A_REPORT = 20  # times as long as the last one took, so that reports never dominate


def keep_report_current(db: Path, contest: Tournament, folder: Path, stop: threading.Event) -> None:
    from referee.viewer.report import write_report

    published = None
    with Store(db) as store:
        while not stop.is_set():
            started = time.monotonic()
            try:
                if (data_version := store.value("PRAGMA data_version")) != published:
                    write_report(store, folder, contest)
                    published = data_version
            except (RefereeError, OSError) as error:
                log("report-postponed", error=error)
            stop.wait(max(_REPORT_SECONDS, _REST_A_REPORT * (time.monotonic() - started)))
