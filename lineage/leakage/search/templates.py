"""Find the wording that many texts share around their own, such as a prompt's instructions.

Texts of a sample that share a phrase are compared. What nearly all of them have, letter for letter,
is a template if what is left of them is unrelated. If that is alike too, they are copies.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np
import polars as pl
from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import partial_ratio_alignment

from lineage.leakage.arrays import Array, distinct, ranges, run_starts
from lineage.leakage.search.buckets.symbols import GAP, Symbols

# In letters, of which a Chinese, Japanese or Korean character is two: a whole template, its longest
# piece, and any other. Anything shorter is a turn of phrase, such as "which of the following is".
_SHORTEST, _PHRASE, _SHORTEST_PIECE = 32, 24, 6
# Long documents have phrases in common by chance. A template's longest is this share of a text.
_LEAST_OF_A_TEXT, _MOST_PIECES = 0.01, 24
_FEWEST_TEXTS, _LEAST_SHARE = 5, 0.02
# So many texts of the sample are enough, whatever their share, for a template that is this long.
AMPLE_TEXTS, _AMPLE_LENGTH = 25, 64
# Texts with fewer letters of their own, or with nearer ones, are variants of one text.
_LEAST_LEFT, _UNRELATED, _LEAST_UNRELATED = 14, 0.62, 0.3
# The shares of a template's texts that must have each gram of a piece, and the whole piece.
_MOST, _NEARLY_ALL = 0.5, 0.7
# Slots often begin or end alike for so many characters, in fewer texts than have the template.
_CHANCE_RUN, _AS_OFTEN = 20, 0.95
# Bytes. Less than this is not enough to look for inside longer texts.
_SHORTEST_TRIMMED = 20
_SAMPLE_TEXTS, _SAMPLE_BYTES, _FEWEST_SAMPLED, _LONGEST_SAMPLED = 5000, 1_000_000, 100, 20_000
_TEXTS_COMPARED, _MOST_GROUPS, _MOST_REFUSALS, _ROUNDS = 32, 200, 3, 3
# An edited template still has this share of its grams, and is this alike.
_GRAM, _LEAST_GRAMS, _LEAST_RATIO = 8, 0.1, 68
_WIDE = re.compile("[\u3000-\ud7ff\uf900-\ufaff]")
# Two letters of a script that has spaces.
_IN_WORD = re.compile(r"[^\W\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]{2}")


@dataclass(frozen=True)
class Template:
    """The `pieces` stand in this order, with slots before, between or after them."""

    pieces: tuple[str, ...]

    @cached_property
    def grams(self) -> list[str]:
        """Some of these outlast the edits to a copy."""
        main = max(self.pieces, key=len)
        size = _GRAM * len(main) // _length(main)
        return sorted({main[at : at + size] for at in range(0, len(main) - size + 1, size)})

    def intact_in(self, texts: pl.Series) -> pl.Series:
        """The places of the texts that have every piece."""
        places = pl.int_range(len(texts), eager=True)
        for piece in self.pieces:
            places = places.filter(texts[places].str.contains(piece, literal=True))
        return places

    def without(self, texts: pl.Series) -> pl.Series:
        for piece in sorted(self.pieces, key=len, reverse=True):
            texts = texts.str.replace(piece, " ", literal=True)
        return texts.str.strip_chars()

    def without_edited(self, text: str) -> str:
        for number, piece in enumerate(sorted(self.pieces, key=len, reverse=True)):
            if piece in text:
                text = text.replace(piece, " ", 1)
            elif len(text) > len(piece) * _LEAST_RATIO / 100 and (
                span := _edited_span(piece, text)
            ):
                text = f"{text[: span[0]]} {text[span[1] :]}"
            elif number == 0:
                break
        return text.strip()


@dataclass(frozen=True)
class Templates:
    """A later one was found in what the earlier ones left."""

    found: tuple[Template, ...] = ()

    @classmethod
    def of(cls, texts: pl.Series, fewest: int = _FEWEST_TEXTS) -> Self:
        sample, found = _sample_of(texts), list[Template]()
        for _ in range(_ROUNDS):
            if not (more := tuple(dict.fromkeys(_templates_in(sample, fewest)))):
                break
            found += more
            sample = cls(more).set_aside(sample)
        return cls(tuple(dict.fromkeys(found)))

    def __bool__(self) -> bool:
        return bool(self.found)

    def __or__(self, other: Self) -> Self:
        return type(self)(tuple(dict.fromkeys(self.found + other.found)))

    @property
    def pieces(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(piece for each in self.found for piece in each.pieces))

    def set_aside(self, texts: pl.Series) -> pl.Series:
        """The texts without their templates, even edited ones. One that has no more is kept."""
        if not self:
            return texts
        own = texts.clone()
        for template in self.found:
            if len(places := template.intact_in(own)):
                own.scatter(places, template.without(own[places]))
        if (likely := self._likely_in(own)).height:
            edited = [
                reduce(lambda left, number: self.found[number].without_edited(left), numbers, text)
                for text, numbers in zip(
                    own[likely["place"]], likely["number"].to_list(), strict=True
                )
            ]
            own.scatter(likely["place"], edited)
        return own.zip_with(own != "", texts)

    def _likely_in(self, texts: pl.Series) -> pl.DataFrame:
        """The `place` of each text that has many grams of templates, whose `number`s are ranked."""
        grams = pl.DataFrame({"gram": [template.grams for template in self.found]})
        grams = grams.with_row_index("number").with_columns(of=pl.col("gram").list.len())
        grams = grams.explode("gram")
        found = texts.str.extract_many(grams["gram"].unique().to_list(), overlapping=True)
        hits = found.to_frame("gram").with_row_index("place").filter(pl.col("gram").list.len() > 1)
        hits = hits.explode("gram").unique().join(grams, on="gram")
        counts = hits.group_by("place", "number", "of").len()
        counts = counts.with_columns(share=pl.col("len") / pl.col("of"))
        likely = counts.filter(pl.col("len") > 1, pl.col("share") >= _LEAST_GRAMS)
        ranked = likely.sort("place", -pl.col("share"), "number")
        return ranked.group_by("place", maintain_order=True).agg("number")

    def at_the_ends_of(self, texts: pl.Series) -> Self:
        """Those with which most of their texts begin or end."""

        def is_at_an_end(template: Template) -> bool:
            having = texts[template.intact_in(texts)].str
            at_ends = having.starts_with(template.pieces[0]) | having.ends_with(template.pieces[-1])
            return 2 * at_ends.sum() >= len(at_ends)

        return type(self)(tuple(filter(is_at_an_end, self.found)))

    def around(self, text: pl.Series) -> Self:
        """Those that one text has around words of its own. Else they are that text, copied."""

        def is_around(template: Template) -> bool:
            own = type(self)((template,)).set_aside(text)
            return not own.equals(text) and _length(_letters(own).item()) >= _LEAST_LEFT

        return type(self)(tuple(filter(is_around, self.found)))

    def trimmed(self, texts: pl.Series) -> pl.Series:
        """The texts without the long pieces at their ends: each is a part of what it was."""
        own = texts
        for piece in (piece for piece in self.pieces if _length(piece) >= _PHRASE):
            own = own.str.strip_prefix(piece).str.strip_suffix(piece).str.strip_chars()
        return own.zip_with(own.str.len_bytes() >= _SHORTEST_TRIMMED, texts) if self else texts


def _length(text: str) -> int:
    return len(text) + len(_WIDE.findall(text))


def _letters(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"[^\p{L}\p{M}]+", "")


def _edited_span(piece: str, text: str) -> tuple[int, int] | None:
    found = partial_ratio_alignment(piece, text, score_cutoff=_LEAST_RATIO)
    if found is None:
        return None
    # That span is as long as the piece, but the edits may have made it longer or shorter.
    start, end = found.dest_start, found.dest_end
    slack = range(-(len(piece) // 20) - 2, len(piece) // 20 + 3)
    starts = (max(start + shift, 0) for shift in slack)
    start = min(starts, key=lambda at: Levenshtein.distance(piece, text[at:end]))
    ends = (max(end + shift, start) for shift in slack)
    return start, min(ends, key=lambda at: Levenshtein.distance(piece, text[start:at]))


def _sample_of(texts: pl.Series) -> pl.Series:
    places = np.random.default_rng(0).choice(len(texts), min(len(texts), _SAMPLE_TEXTS), False)
    sample = texts.gather(places).str.head(_LONGEST_SAMPLED).unique(maintain_order=True)
    sample = sample.filter(sample != "")
    fitting = int((sample.str.len_bytes().cum_sum() <= _SAMPLE_BYTES).sum())
    return sample.head(max(fitting, _FEWEST_SAMPLED))


def _templates_in(sample: pl.Series, fewest: float) -> Iterator[Template]:
    fewest = max(fewest, _LEAST_SHARE * len(sample))
    # One text is in many groups, since its phrases overlap. A few tries show what it is.
    refusals, tried = np.zeros(len(sample), np.int64), set[bytes]()
    for group in _sharing_a_phrase(sample, min(fewest, AMPLE_TEXTS)):
        if 2 * (refusals[group] >= _MOST_REFUSALS).sum() > len(group) or group.tobytes() in tried:
            continue
        tried.add(group.tobytes())
        texts = sample.gather(group[:_TEXTS_COMPARED])
        template = _template_of(texts.to_list())
        lengths = [_length(piece) for piece in template.pieces]
        is_long = sum(lengths) >= (_SHORTEST if len(group) >= fewest else _AMPLE_LENGTH)
        if is_long and max(lengths) >= _PHRASE and _holds_unrelated_texts(template, texts):
            refusals[group] = _MOST_REFUSALS
            yield template
        else:
            refusals[group] += 1
        if len(tried) == _MOST_GROUPS:
            return


def _sharing_a_phrase(sample: pl.Series, fewest: float) -> Iterator[Array]:
    """For each phrase that enough texts have, their places. The commonest come first."""
    if len(sample) < fewest:
        return
    symbols = Symbols.of(sample)
    part, sizes = symbols.part(slice(0, len(sample))), np.diff(symbols.starts)
    counts = (sizes - GAP - _PHRASE + 1).clip(0)
    places = ranges(part.starts[:-1] + GAP // 2, counts)
    hashes = part.hashes(8, places)
    for offset in range(8, _PHRASE, 8):
        hashes = part.continued(hashes, places + offset)
    # A phrase's hash is in the high bits, and its text's place in the low.
    entries = distinct(hashes >> 16 << 16 | np.arange(len(sample), dtype=np.uint64).repeat(counts))
    starts = run_starts(entries >> 16)
    sizes = np.diff(starts, append=len(entries))
    common = np.flatnonzero(sizes >= fewest)
    for phrase in common[np.argsort(-sizes[common], kind="stable")].tolist():
        yield (entries[starts[phrase] :][: sizes[phrase]] & 0xFFFF).astype(np.int64)


def _template_of(texts: Sequence[str]) -> Template:
    """The longest piece that texts share, with those that nearly always come with it."""
    pieces = list(dict.fromkeys(_shared_pieces(texts)))
    main = max(pieces, key=len, default="")
    texts = [text for text in texts if main in text]
    least = _AS_OFTEN * len(texts)
    return Template(tuple(p for p in pieces if sum(p in text for text in texts) >= least))


def _shared_pieces(texts: Sequence[str]) -> Iterator[str]:
    """The stretches of a typical text that the others have too."""
    typical = sorted(texts, key=len)[len(texts) // 2]
    size = _SHORTEST_PIECE * len(typical) // _length(typical)
    grams = [typical[at : at + size] for at in range(len(typical) - size + 1)]
    having = pl.Series(texts).str.extract_many(list(set(grams)), overlapping=True).list.unique()
    counts = dict(having.explode().value_counts().iter_rows())
    shares = np.array([counts[gram] for gram in grams]) / len(texts)
    edges = np.flatnonzero(np.diff(shares >= _MOST, prepend=False, append=False))
    runs = edges.reshape(-1, 2)
    lengths = runs[:, 1] - runs[:, 0] + size - 1
    if lengths.max(initial=0) < _LEAST_OF_A_TEXT * len(typical):
        return
    longest = np.sort(np.argsort(-lengths, kind="stable")[:_MOST_PIECES])
    for start, last in runs[longest].tolist():
        piece = _firm_part(typical, start, last + size - 1, texts)
        counts_in_each = [text.count(piece) for text in texts]
        # A short piece that comes several times is only a common word.
        most = np.inf if _length(piece) >= _PHRASE else 1
        having_it = sum(0 < count <= most for count in counts_in_each)
        if _length(piece) >= _SHORTEST_PIECE and having_it >= _NEARLY_ALL * len(texts):
            yield piece


def _firm_part(typical: str, start: int, end: int, texts: Sequence[str]) -> str:
    """The whole words of a stretch, less any at its ends that some texts have by chance."""

    def having(start: int, end: int) -> int:
        return sum(typical[start:end] in text for text in texts)

    slack = min(_CHANCE_RUN, (end - start - 1) // 2)
    least = _AS_OFTEN * having(start + slack, end - slack)
    start = next(at for at in range(start, end) if having(at, end - slack) >= least)
    end = next(at for at in range(end, start, -1) if having(start, at) >= least)
    while start < end and start and _IN_WORD.match(typical, start - 1):
        start += 1
    while start < end and _IN_WORD.match(typical, end - 1):
        end -= 1
    return typical[start:end].strip()


def _holds_unrelated_texts(template: Template, texts: pl.Series) -> bool:
    intact = texts[template.intact_in(texts)]
    if len(intact) < max(_FEWEST_TEXTS, _NEARLY_ALL * len(texts)):
        return False
    own = _letters(template.without(intact)).to_list()
    unrelated = [
        max(_length(one), _length(other)) >= _LEAST_LEFT
        and Levenshtein.normalized_distance(one, other) >= _UNRELATED
        for one, other in zip(own, own[1:] + own[:1], strict=True)
    ]
    return sum(unrelated) >= _LEAST_UNRELATED * len(own)
