"""The command line. Each command parses, calls and prints, and loads only what it needs."""

import os
import sys
from collections.abc import Sequence

from referee.cli.output import note, prepare_streams
from referee.errors import InputError, RefereeError, not_utf8
from referee.loading import without_collecting

INTERRUPTED = 130


def main(args: Sequence[str] | None = None) -> None:
    """Run one command, by default that of `sys.argv`. It always raises `SystemExit`."""
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    # BLAS threads would only spin on the cores that the bots are timed on.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    prepare_streams()
    try:
        _run(args)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except RefereeError as error:
        _fail(str(error), error.exit_code)
    except UnicodeEncodeError as error:
        _fail(str(not_utf8(error)), InputError.exit_code)
    except BrokenPipeError:  # as in `referee matches | head`
        sys.exit(1)
    except OSError as error:
        _fail(
            f"{error.filename}: {error.strerror}."
            if error.filename
            else f"{error.strerror or error}.",
            1,
        )


def _run(args: Sequence[str] | None) -> None:
    with without_collecting():
        from referee.cli.app import build_app  # here, where Ctrl-C leaves no traceback

        app = build_app()
    try:
        app.main(args, prog_name="referee")
    finally:
        try:
            print(end="", flush=True)
        except OSError:
            sys.stdout = None  # or Python would try again as it exits, and print a traceback
            raise


def _fail(message: str, status: int) -> None:
    note(f"Error: {message}")
    sys.exit(status)
