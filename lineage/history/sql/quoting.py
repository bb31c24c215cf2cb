"""Users' names and values as SQL, in which they stay names and values."""


def name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "(" + " || chr(0) || ".join(_plain(part) for part in text.split("\0")) + ")"


def _plain(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
