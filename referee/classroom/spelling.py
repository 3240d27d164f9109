"""Comparing names and ids that different systems write differently."""

import re
import unicodedata


def plain(text: str) -> str:
    """Its letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:500]).casefold()))


def id_key(text: str) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    return text.casefold().lstrip("0")


def name_keys(name: str) -> set[str]:
    """The ways to write a name as one word, with the family name first or last."""
    words = re.split(r"[\s,]+", unicodedata.normalize("NFC", name))
    turns = ["".join(words[start:] + words[:start]) for start in range(len(words))]
    # Canvas may leave out a letter that has an accent.
    spellings = (*turns, *(turn.encode("ascii", "ignore").decode() for turn in turns))
    return set(map(plain, spellings)) - {""}
