"""The kit's gRPC client, against grpcio's server."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import grpc
import pytest

from referee.kit.grpc_call import GrpcCall


@contextmanager
def calling(play):
    methods = {"Play": grpc.stream_stream_rpc_method_handler(play)}
    handler = grpc.method_handlers_generic_handler("referee.v1.TableService", methods)
    server = grpc.server(ThreadPoolExecutor(1), [handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with closing(GrpcCall(f"127.0.0.1:{port}")) as call:
            yield call
    finally:
        server.stop(None).wait()


def test_messages_of_any_size_go_there_and_back_until_the_server_ends():
    sent = [bytes([number]) * length for number, length in enumerate([1, 200_000, 0, *[999] * 200])]

    def echo(requests, _context):
        return (next(requests) for _ in sent)

    with calling(echo) as call:
        call.send(sent[0])
        heard = []
        for message in call.messages():
            heard.append(message)
            if len(heard) < len(sent):
                call.send(sent[len(heard)])
    assert heard == sent


def test_a_refusal_ends_the_bot_with_its_reason():
    def refuse(_requests, context):
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "100% the wrong token")

    with calling(refuse) as call, pytest.raises(SystemExit, match="100% the wrong token"):
        call.send(b"hello")
        list(call.messages())


def test_an_address_where_nobody_listens_ends_the_bot_with_a_message(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    says = "No connection to the referee at unix:missing: .*No such file"
    with pytest.raises(SystemExit, match=says):
        GrpcCall("unix:missing")


def test_a_referee_that_goes_away_without_a_word_ends_the_bot_with_a_message():
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = GrpcCall(f"127.0.0.1:{server.getsockname()[1]}")
        server.accept()[0].close()
    with closing(call), pytest.raises(SystemExit, match="No connection to the referee at 127"):
        call.send(b"hello")
        list(call.messages())
