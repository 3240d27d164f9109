"""From what a bot's `play` returns to an action that can be sent."""

import reprlib

from referee.games.actions import Action, MalformedAction, Move, action_from_json


def checked_action(action: Action | str, legal: list[Action]) -> Action:
    """The action as the protocol has it, though `play` may have used lists or numpy's numbers."""
    is_open = isinstance(legal[0], Move)
    if isinstance(action, str) and is_open:
        action = Move(action)
    if not isinstance(action, Action):
        hint = " Is a `return` missing?" if action is None else ""
        example = 'Move("3")' if is_open else "Play(card, on) or Wait()"
        raise SystemExit(
            f"play returned {reprlib.repr(action)}, which is not an action.{hint} "
            f"Return one of turn.legal, or make one, such as {example}."
        )
    if id(action) in map(id, legal):
        return action
    fields = {name: _plain(getattr(action, name)) for name in action.__struct_fields__}
    try:
        content = action.text if isinstance(action, Move) else fields
        return action_from_json({type(action).__name__.lower(): content})
    except MalformedAction as error:
        raise SystemExit(f"play returned {reprlib.repr(action)}, but {error}.") from None


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, int) else value
