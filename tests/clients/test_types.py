"""The kits that spell out the messages keep up with the protocol."""

import pytest

from referee.v1 import table_pb2
from tests.clients.open_match import GRPC_NAMES
from tests.clients.toolchains import words
from tests.support import ROOT


@pytest.mark.parametrize(
    "files",
    [
        ["javascript/kit/index.d.ts"],
        ["rust/kit/src/json.rs", "rust/kit/src/open_game.rs"],
        ["cpp/kit/referee.cpp"],
    ],
    ids=lambda files: files[0],
)
def test_types_written_by_hand_name_every_field_of_the_protocol(files):
    written = {word for file in files for word in words((ROOT / "clients" / file).read_text())}
    written |= {field for field, key in GRPC_NAMES.items() if key in written}
    messages = dict(table_pb2.DESCRIPTOR.message_types_by_name)
    for envelope in ("PlayRequest", "PlayResponse", "Hello"):
        del messages[envelope]

    fields = [field for message in messages.values() for field in message.fields]

    assert [f.full_name for f in fields if not {f.name, f.json_name} & written] == []
