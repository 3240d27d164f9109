"""Where one message ends and the next begins, however the bytes arrive."""

import contextlib
import gzip
import tracemalloc
import zlib
from types import SimpleNamespace

import pytest
from h2 import events
from h2.connection import H2Connection
from h2.settings import SettingCodes
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.match.messages import MESSAGE_LIMIT, ProtocolError
from referee.match.wire import grpc_connection
from referee.match.wire.grpc_connection import ALLOWANCE, GrpcConnection, GrpcStatus
from referee.match.wire.grpc_stream import METHOD
from referee.match.wire.json_lines import LineReader


def pieces(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


@given(st.lists(st.text("{}a \r", max_size=5)), st.integers(1, 20))
def test_exactly_the_lines_that_start_with_a_brace_are_messages(texts, size):
    lines, reader = [f"{text}\n".encode() for text in texts], LineReader()
    found = [each for piece in pieces(b"".join(lines), size) for each in reader.feed(piece)]
    assert [text for is_message, text in found if is_message] == [
        line for line in lines if line.startswith(b"{")
    ]
    assert b"".join(text for _, text in found) == b"".join(lines)


@pytest.mark.parametrize("size", [1000, MESSAGE_LIMIT])
def test_a_line_may_be_as_long_as_the_limit_and_no_longer(size):
    def read(length):
        reader = LineReader()
        data = b"log\n" + b"{" * length + b"\nlog\n"
        return [len(text) for piece in pieces(data, size) for _, text in reader.feed(piece)]

    assert read(MESSAGE_LIMIT) == [4, MESSAGE_LIMIT + 1, 4]
    with pytest.raises(ProtocolError, match="64 KiB"):
        read(MESSAGE_LIMIT + 1)


def framed(message, compressed=False):
    return bytes([compressed]) + len(message).to_bytes(4) + message


class Client:
    """h2 on its own, which raises an error at any breach of HTTP/2's flow control."""

    def __init__(self, read_size=100_000, encoding="identity"):
        self.server, self.http, self.read_size = GrpcConnection(), H2Connection(), read_size
        self.messages, self.events, self.encoding = [], [], encoding
        self.http.initiate_connection()
        self.stream = self.open()

    def open(self, path=METHOD):
        stream = self.http.get_next_available_stream_id()
        headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost"}
        self.http.send_headers(stream, [*headers.items(), ("grpc-encoding", self.encoding)])
        self.exchange()
        return stream

    def send(self, data, size=16_000, **frame):
        for piece in pieces(data, size):
            self.http.send_data(self.stream, piece, **frame)
            self.exchange()

    def exchange(self):
        for piece in pieces(self.http.data_to_send(), self.read_size):
            self.messages += self.server.receive(piece)
        self.events += self.http.receive_data(self.server.take_output())

    def got(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def statuses(self):
        trailers = self.got(events.TrailersReceived)
        return {each.stream_id: int(dict(each.headers)[b"grpc-status"]) for each in trailers}


@given(
    st.lists(st.binary(max_size=20), max_size=5),
    st.integers(1, 50),
    st.integers(1, 50),
    st.none() | st.integers(0, 255),
)
def test_grpc_messages_are_whole_however_they_are_cut_and_padded(messages, size, read_size, pad):
    client = Client(read_size)
    client.send(b"".join(map(framed, messages)), size, pad_length=pad)
    assert client.messages == messages


def test_a_grpc_message_may_be_as_long_as_the_limit_and_no_longer():
    client = Client()
    client.send(framed(b"x" * MESSAGE_LIMIT) * 3)
    assert list(map(len, client.messages)) == [MESSAGE_LIMIT] * 3
    with pytest.raises(ProtocolError, match="64 KiB"):
        client.send(framed(b"x" * (MESSAGE_LIMIT + 1))[:5])


def test_what_the_client_has_no_room_for_is_held_back():
    client = Client()
    client.server.send(b"x" * 100_000)
    client.exchange()
    assert len(client.server.held_back) == 100_005 - 65_535
    client.http.acknowledge_received_data(65_535, client.stream)
    client.exchange()
    assert b"".join(each.data for each in client.got(events.DataReceived)) == framed(b"x" * 100_000)


@given(st.lists(st.integers(0, 70_000), max_size=6), st.sampled_from([500, 65_535, 2**20]))
def test_all_that_is_sent_arrives_within_whatever_window_the_client_sets(lengths, window):
    client, arrived = Client(), b""
    client.http.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: window})
    client.exchange()
    messages = [bytes([number]) * length for number, length in enumerate(lengths)]
    for message in messages:
        client.server.send(message)
    client.exchange()
    while data := b"".join(each.data for each in client.got(events.DataReceived)):
        arrived += data
        client.events.clear()
        client.http.acknowledge_received_data(len(data), client.stream)
        client.exchange()
    assert arrived == b"".join(map(framed, messages))


def test_another_method_and_a_second_stream_are_refused_and_the_first_goes_on():
    client = Client()
    other, second = client.open("/grpc.health.v1.Health/Check"), client.open()
    client.send(framed(b"still here"))
    client.server.finish()
    client.exchange()
    assert client.messages == [b"still here"]
    assert client.statuses() == {
        other: GrpcStatus.UNIMPLEMENTED,
        second: GrpcStatus.UNAUTHENTICATED,
        client.stream: GrpcStatus.OK,
    }


@pytest.mark.parametrize("close", [H2Connection.end_stream, H2Connection.reset_stream])
def test_the_end_of_the_stream_is_noticed(close):
    client = Client()
    assert not client.server.ended
    close(client.http, client.stream)
    client.exchange()
    assert client.server.ended


def test_a_message_in_the_streams_last_frame_counts_and_nothing_is_sent_after_it():
    client = Client()
    client.send(framed(b"last"), end_stream=True)
    client.server.send(b"a turn")
    assert (client.messages, client.server.take_output()) == ([b"last"], b"")


def frame(kind, body=b"", flags=0, stream=0):
    return len(body).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + body


DATA, HEADERS, PRIORITY, RESET, SETTINGS, _, PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = range(10)
A_PING = frame(PING, bytes(8))


@pytest.mark.parametrize(
    "data",
    [frame(DATA, b"\x01", flags=8, stream=1), frame(WINDOW_UPDATE, b"\x01")],
    ids=["all padding", "short window update"],
)
def test_a_damaged_frame_is_refused(data):
    with pytest.raises(ProtocolError, match="not gRPC"):
        list(Client().server.receive(data))


def test_another_protocol_is_refused_with_the_fix():
    with pytest.raises(ProtocolError, match="no TLS"):
        list(GrpcConnection().receive(b"\x16\x03\x01 a TLS handshake"))


def test_a_graceful_goaway_leaves_the_stream_open_and_loses_nothing():
    client = Client()
    client.server.send(b"before")
    assert not list(client.server.receive(frame(GOAWAY, bytes(8))))
    client.server.send(b"after")
    client.send(framed(b"an answer"))
    assert client.messages == [b"an answer"]
    arrived = [each.data for each in client.got(events.DataReceived)]
    assert arrived == [framed(b"before"), framed(b"after")]


@pytest.mark.parametrize("then", [b"", A_PING, frame(RESET, (8).to_bytes(4), stream=1)])
def test_a_goaway_with_an_error_ends_the_stream_whatever_follows_it(then):
    server = Client().server
    list(server.receive(frame(GOAWAY, (2).to_bytes(8)) + then))
    assert server.ended


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("deflate", zlib.compress),
    ],
)
def test_a_compressed_message_may_unpack_to_the_limit_and_no_further(encoding, compress):
    client = Client(encoding=encoding)
    client.send(framed(compress(bytes(MESSAGE_LIMIT)), compressed=True) + framed(b"plain"))
    assert client.messages == [bytes(MESSAGE_LIMIT), b"plain"]
    with pytest.raises(ProtocolError, match="64 KiB"):
        client.send(framed(compress(bytes(MESSAGE_LIMIT + 1)), compressed=True))


@pytest.mark.parametrize(
    ("encoding", "data", "says"),
    [
        ("snappy", b"x", "compressed as 'snappy': use gzip"),
        ("gzip", b"not gzip at all", "not valid gzip"),
        ("gzip", gzip.compress(b"cut short", mtime=0)[:-4], "not valid gzip"),
    ],
    ids=["unknown", "garbage", "cut short"],
)
def test_a_message_that_cannot_be_decompressed_is_refused(encoding, data, says):
    with pytest.raises(ProtocolError, match=says):
        Client(encoding=encoding).send(framed(data, compressed=True))


@contextlib.contextmanager
def within_memory(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def test_a_compression_bomb_is_never_unpacked():
    client, bomb = Client(encoding="gzip"), gzip.compress(bytes(20_000_000))
    with within_memory(1_000_000), pytest.raises(ProtocolError, match="once it is decompressed"):
        client.send(framed(bomb, compressed=True))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(grpc_connection, "time", clock)
    return clock


def new_stream(number):
    opened = frame(HEADERS, b"\x83\x86\x84", flags=4, stream=2 * number + 3)
    return opened + frame(RESET, bytes(4), stream=2 * number + 3)


FLOODS = {
    "pings": lambda n: A_PING,
    "settings": lambda n: frame(SETTINGS, (n % 240 + 16).to_bytes(2) + bytes(4)),
    "window updates": lambda n: frame(WINDOW_UPDATE, (1).to_bytes(4)),
    "empty data": lambda n: frame(DATA, stream=1),
    "streams": new_stream,
    "continuations": lambda n: frame(CONTINUATION if n else HEADERS, bytes(16_000), stream=3),
    "one endless frame": lambda n: bytes(1000) if n else b"\xff\xff\xff" + (1).to_bytes(6),
}


@pytest.mark.parametrize("kind", FLOODS)
def test_a_flood_is_refused_within_the_allowance(kind, clock):
    server, taken = Client().server, 0
    with pytest.raises(ProtocolError, match="flooded"):
        for number in range(ALLOWANCE):
            list(server.receive(data := FLOODS[kind](number)))
            taken += len(data)
    assert taken <= ALLOWANCE
    assert len(server.take_output()) <= ALLOWANCE


def test_pings_may_go_on_for_ever_at_a_hundred_a_second_or_ten_a_turn(clock, monkeypatch):
    monkeypatch.setattr(grpc_connection, "ALLOWANCE", 2000)
    server = Client().server
    for _ in range(300):
        clock.now += 0.01
        list(server.receive(A_PING))
        assert server.take_output() == frame(PING, bytes(8), flags=1)
    for _ in range(30):
        server.send(b"a turn")
        list(server.receive(10 * A_PING))
    assert not server.ended


BODIES = st.binary(max_size=12) | st.sampled_from(
    [bytes(4), bytes(8), (1).to_bytes(4), b"\x83\x86\x84", b"\0\4" + bytes(4), framed(b"hi")]
)
FLAGS = st.sampled_from([0, 1, 4, 5]) | st.integers(0, 255)
FRAMES = st.builds(frame, st.integers(0, 10), BODIES, FLAGS, st.sampled_from([0, 1, 2, 3, 5]))


@settings(derandomize=True, max_examples=300)
@given(st.lists(FRAMES, max_size=5), st.integers(1, 60))
def test_any_frames_are_handled_or_refused_but_raise_nothing_else(frames, size):
    server, data = Client().server, b"".join(frames)
    try:
        for piece in pieces(data, size):
            assert all(len(message) < len(data) for message in server.receive(piece))
            server.send(b"a turn")
    except ProtocolError:
        server.finish(GrpcStatus.INVALID_ARGUMENT, "refused")
        assert server.ended
    server.send(b"a turn")
    server.finish()
