"""Keeping the organiser's folders out of the texts that a report or a server quotes."""

import re

# A folder's name may have spaces in it, and may be a student's.
_FOLDERS = r"(?:[^/\\\n:\"'<>]{1,255}+[/\\]++)"
_ABSOLUTE = re.compile(rf"(?<![\w./\\:)\]])(?:~?/|[A-Za-z]:\\)(?=\S){_FOLDERS}++")
_FORFEITED_AT = re.compile(rf"(?<=^forfeited: )(?=[^\s/\\]*+[/\\]){_FOLDERS}++")


def without_folders(text: str) -> str:
    """Each absolute path is cut down to its last part, and so is the path of a broken bot."""
    return _FORFEITED_AT.sub("…/", _ABSOLUTE.sub("…/", text))
