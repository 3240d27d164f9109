"""`serve --report`."""

import threading
from pathlib import Path

from referee.errors import RefereeError
from referee.service.events import log
from referee.store import Store
from referee.store.tournaments import Tournament
from referee.throttle import Throttle


def keep_report_current(
    first: Store, contest: Tournament, folder: Path, stop: threading.Event
) -> None:
    from referee.viewer.report import reserve_folder, write_report

    published, throttle = None, Throttle(seconds=5, factor=20)
    with reserve_folder(folder), Store(first.path, same_file_as=first) as store:
        while not stop.wait(throttle.seconds_left):
            try:
                with throttle:
                    if (data_version := store.value("PRAGMA data_version")) != published:
                        write_report(store, folder, contest)
                        published = data_version
            except (RefereeError, OSError) as error:
                log("report-postponed", error=error)
