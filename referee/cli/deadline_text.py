"""A deadline as a contestant reads it."""

from datetime import datetime

from referee.text import duration


def describe_deadline(deadline: str, now: str) -> str:
    """In this machine's time zone, but by the server's clock."""
    due = datetime.fromisoformat(deadline)
    left = (due - datetime.fromisoformat(now)).total_seconds()
    when = f"{due.astimezone():%Y-%m-%d %H:%M %Z}"
    if left < 0:
        return f"Your deadline was {when}, {duration(-left)} ago."
    return f"Your deadline is {when}, in {duration(left)}."
