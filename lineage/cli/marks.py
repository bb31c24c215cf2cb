"""Highlight the changes within a cell, for the terminal."""

from rich.text import Text

from lineage.cli.output import clipped, safe

_CONTEXT = 30


def changed_cell(change: str, old: str | None, new: str | None) -> Text:
    if change == "text_edited":
        return _marked(old or "", new or "")
    if change in ("relabelled", "attributes_edited"):
        return Text.assemble(_value(old, "red"), " → ", _value(new, "green"))
    return Text(safe(clipped(new or old)))


def _value(value: str | None, colour: str) -> tuple[str, str]:
    return ("(none)", "dim") if value is None else (safe(clipped(value)), colour)


def _marked(old: str, new: str) -> Text:
    """Marked as `git diff --word-diff` does, so that it reads without colour too."""
    from lineage.model.word_marks import shortened, word_marks

    text = Text()
    for kind, words in shortened(word_marks(old, new), _CONTEXT):
        if kind == "same":
            text.append(safe(words))
        elif kind == "removed":
            text.append(f"[-{safe(clipped(words, 200))}-]", "red")
        else:
            text.append(f"{{+{safe(clipped(words, 200))}+}}", "green")
    return text
