"""The same seed gives the same match, and a bot is sent the same bytes.

The protocol lets a later release add fields, so those are taken out first, and so are think times.
Protobuf can spell one message in several ways, so each is serialised afresh by the released proto.
"""

import json
import re
from functools import partial

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_tools import protoc

from tests.bots.process.running import working_sandbox
from tests.release.driving import summary
from tests.release.frozen import every_release


def as_released(new, old):
    """`new` without the keys that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_released(item, old[key]) for key, item in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_released, new, old))
    return new


def neutral_json(line, old):
    compact = partial(json.dumps, separators=(",", ":"))
    assert line == compact(json.loads(line))
    line = compact(as_released(json.loads(line), json.loads(old)))
    return re.sub(r'"last_think_us":\d+', '"last_think_us":0', line)


def neutral_protobuf(response_class, line, _old):
    message = response_class.FromString(bytes.fromhex(line))
    message.DiscardUnknownFields()
    if message.HasField("turn"):
        message.turn.ClearField("last_think_us")
    return message.SerializeToString(deterministic=True).hex()


def is_json_end(line):
    return "end" in json.loads(line)


def is_protobuf_end(response_class, line):
    return response_class.FromString(bytes.fromhex(line)).HasField("end")


def with_ends_apart(transcript, is_end):
    """Nothing waits for a process to note its `end`, so another may write to the file first."""
    lines, ends = [], []
    for line in transcript.splitlines():
        if line.startswith("< ") and is_end(line[2:]):
            ends.append(line[2:])
        else:
            lines.append(line)
    return lines, ends


def released_response_class(release, folder):
    out = folder / "descriptors"
    assert protoc.main(["", f"-I{release}/protos", f"-o{out}", "referee/v1/table.proto"]) == 0
    pool = DescriptorPool()
    pool.Add(*FileDescriptorSet.FromString(out.read_bytes()).file)
    return GetMessageClass(pool.FindMessageTypeByName("referee.v1.PlayResponse"))


@every_release
@pytest.mark.parametrize("transport", ["json", "grpc"])
def test_a_seed_gives_the_same_match_in_the_same_bytes(release, transport, today):
    working_sandbox()  # the database has one of its bots as submitted
    neutral, is_end = neutral_json, is_json_end
    if transport == "grpc":
        response_class = released_response_class(release, today.folder)
        neutral = partial(neutral_protobuf, response_class)
        is_end = partial(is_protobuf_end, response_class)
    transcripts = today.transcribe(transport)

    for file in release.glob("inputs/matches/*.toml"):
        was = (release / "replays" / f"{file.stem}.jsonl").read_text("utf-8")
        assert summary(today.replays(file.stem)[0]) == summary(was)

    files = sorted(release.glob(f"transcripts/*.{transport}.txt"))
    assert files and list(transcripts) == [file.name for file in files]
    for file in files:
        old_lines, old_ends = with_ends_apart(file.read_text("utf-8"), is_end)
        new_lines, new_ends = with_ends_apart(transcripts[file.name], is_end)
        for old, new in zip(old_lines, new_lines, strict=True):
            if old.startswith("< "):
                old, new = neutral(old[2:], old[2:]), neutral(new[2:], old[2:])
            assert new == old, file.name
        for old in old_ends:
            same = [new for new in new_ends if neutral(new, old) == neutral(old, old)]
            assert same, f"{file.name} lacks {old}"
            new_ends.remove(same[0])
        assert old_ends and not new_ends, file.name
