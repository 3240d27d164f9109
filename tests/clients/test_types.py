"""The kits that spell out the messages keep up with the protocol."""

import pytest

from referee.v1 import table_pb2
from tests.clients.toolchains import words
from tests.support import ROOT


@pytest.mark.parametrize(
    "path", ["javascript/kit/index.d.ts", "rust/kit/src/json.rs", "cpp/kit/referee.cpp"]
)
def test_types_written_by_hand_name_every_field_of_the_protocol(path):
    written = set(words((ROOT / "clients" / path).read_text()))
    messages = dict(table_pb2.DESCRIPTOR.message_types_by_name)
    for envelope in ("PlayRequest", "PlayResponse", "Hello"):
        del messages[envelope]

    fields = [field for message in messages.values() for field in message.fields]

    assert [f.full_name for f in fields if not {f.name, f.json_name} & written] == []
