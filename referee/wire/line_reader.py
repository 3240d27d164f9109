"""A bot's standard output, sorted into messages and log text."""

from collections.abc import Iterator

from referee.wire.messages import MESSAGE_LIMIT, ProtocolError

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # which .NET and PowerShell put before their first line


class LineReader:
    def __init__(self) -> None:
        self.unfinished = b""
        """The line whose end has not come."""

    def feed(self, data: bytes) -> Iterator[tuple[bool, bytes]]:
        """Each piece, and whether it is a message: one line that starts with `{`.

        Log lines come in runs, so that a flood of them costs little. `data` is at most
        `MESSAGE_LIMIT` long. Raises `ProtocolError`.
        """
        data = (self.unfinished + data).removeprefix(_BYTE_ORDER_MARK)
        if len(data) > MESSAGE_LIMIT and data.find(b"\n", 0, MESSAGE_LIMIT + 1) < 0:
            self.unfinished = b""
            raise ProtocolError(
                "a line on standard output is over the limit of 64 KiB: end each message with a "
                "newline, and write long debugging text to standard error"
            )
        start, whole = 0, data.rfind(b"\n") + 1
        self.unfinished = data[whole:]
        while start < whole:
            is_message = data.startswith(b"{", start)
            end = data.find(b"\n" if is_message else b"\n{", start, whole) + 1 or whole
            yield is_message, data[start:end]
            start = end
