"""Where one message ends and the next begins, however the bytes arrive."""

import pytest
from h2 import events
from h2.connection import H2Connection
from h2.settings import SettingCodes
from hypothesis import given
from hypothesis import strategies as st

from referee.wire.grpc_connection import GrpcConnection, Status
from referee.wire.line_reader import LineReader
from referee.wire.messages import MESSAGE_LIMIT, ProtocolError
from referee.wire.protobuf import METHOD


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

    def __init__(self, read_size=100_000):
        self.server, self.http, self.read_size = GrpcConnection(), H2Connection(), read_size
        self.messages, self.events = [], []
        self.http.initiate_connection()
        self.stream = self.open()

    def open(self, path=METHOD):
        stream = self.http.get_next_available_stream_id()
        headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost"}
        self.http.send_headers(stream, list(headers.items()))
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
        other: Status.UNIMPLEMENTED,
        second: Status.UNAUTHENTICATED,
        client.stream: Status.OK,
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


@pytest.mark.parametrize(
    "frame",
    ["ffffff 00 00 00000001", "000001 00 08 00000001 01", "000001 08 00 00000000 01"],
    ids=["too long", "all padding", "short window update"],
)
def test_a_damaged_frame_is_refused_without_waiting_for_more(frame):
    with pytest.raises(ProtocolError, match="not gRPC"):
        list(Client().server.receive(bytes.fromhex(frame)))


def test_compression_and_other_protocols_are_refused_with_the_fix():
    with pytest.raises(ProtocolError, match="compression off"):
        Client().send(framed(b"x", compressed=True))
    with pytest.raises(ProtocolError, match="no TLS"):
        list(GrpcConnection().receive(b"\x16\x03\x01 a TLS handshake"))


@given(st.integers(0, 10), st.integers(0, 255), st.integers(0, 3), st.binary(max_size=12))
def test_any_frame_is_handled_or_refused_but_raises_nothing_else(kind, flags, stream, body):
    server = Client().server
    frame = len(body).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + body
    try:
        assert all(len(message) < len(body) for message in server.receive(frame))
    except ProtocolError:
        server.finish(Status.INVALID_ARGUMENT, "refused")
        assert server.ended
    server.send(b"a turn")
