"""Colour what changed, for the terminal."""

from rich.text import Text

from lineage.cli.output import clipped, safe
from lineage.model.wording import Wording, bracketed

_STYLES = {"removed": "red", "old": "red", "added": "green", "new": "green", "quiet": "dim"}
_LONGEST = 200


def coloured(wording: Wording, between: str = "; ") -> Text:
    phrases = (
        Text.assemble(
            *(
                (bracketed((tone, safe(clipped(words, _LONGEST)))), _STYLES.get(tone, ""))
                for tone, words in phrase
            )
        )
        for phrase in wording.phrases
    )
    return Text(between).join(phrases)
