"""The command line. Each command parses, calls and prints, and loads only what it needs."""

import io
import os
import sys

from referee.errors import RefereeError

INTERRUPTED = 130


def main() -> None:
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    # BLAS threads would only spin on the cores that the bots are timed on.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from referee.cli.app import build_app

        build_app()(prog_name="referee")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except RefereeError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", 1)


def _fail(message: str, status: int) -> None:
    from referee.cli.output import note

    note(f"Error: {message}")
    sys.exit(status)
