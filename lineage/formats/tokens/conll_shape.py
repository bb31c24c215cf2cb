"""Whether a file has CoNLL columns, and which of them hold the tokens and the tags."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from lineage.formats.files.source import Source
from lineage.formats.tokens.tags import OUTSIDE, UNTAGGED, is_tag, parted

DOCUMENT_MARK = "-DOCSTART-"
_SAMPLED_BYTES = 200_000
# A few faulty lines must not hide the format, or they would get no message of their own.
_MOST = 0.9
_NUMBER = re.compile(r"[0-9]+([-.][0-9]+)?")
_INTEGER = re.compile("0|[1-9][0-9]{0,15}")
_PART_OF_SPEECH = re.compile(r"[A-Z][A-Z$|+-]*[0-9]?|[^\w\s]+|-[A-Z]+-")
_TOKEN_HEADINGS = {"token", "tokens", "word", "words", "form", "text"}
_CONLL_U = ("number", "tokens", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")

Sentence = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Shape:
    """`token` and `tag` are places in `names`. `is_plain` if no ordinary table looks like this."""

    separator: str
    names: tuple[str, ...]
    token: int
    tag: int
    is_numbered: bool
    has_header: bool
    has_letters: bool
    is_plain: bool
    # The other columns that hold whole numbers.
    numbers: frozenset[int]

    def is_comment(self, line: str, cells: Sequence[str]) -> bool:
        """`#` and `#tag` may be tokens."""
        if not line.startswith("#"):
            return False
        if self.is_numbered or len(cells) != len(self.names):
            return True
        return not is_tag(cells[self.tag]) if self.has_letters else " = " in line


def cells_in(line: str, separator: str) -> list[str]:
    """Quotes mean nothing, and only ASCII spaces part cells."""
    if separator == "\t" and "\t" in line:
        return [cell.strip(" ") or cell for cell in line.rstrip("\t ").split("\t")]
    return list(filter(None, line.replace("\t", " ").split(" ")))


def are_integers(cells: Sequence[str]) -> bool:
    return all(map(_INTEGER.fullmatch, cells))


def is_conll(source: Source) -> bool:
    shape = shape_of(source)
    return shape is not None and shape.is_plain


def shape_of(source: Source) -> Shape | None:
    """What the first lines show, if they are columns at all."""
    lines = _first_lines(source)
    has_documents = any(line.startswith(DOCUMENT_MARK) for line in lines)
    lines = [line for line in lines if not line.startswith(DOCUMENT_MARK)]
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    if sum(" " in line or "\t" in line for line in filled) * 2 < len(filled):
        return None  # most are one cell, as in a CSV file of ids and labels
    separator = "\t" if sum("\t" in line for line in filled) * 2 > len(filled) else " "
    widths = Counter(len(cells_in(line, separator)) for line in filled)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    if width < 2 or count < min(len(filled) * _MOST, len(filled) - 1):
        return None
    blocks = (block for is_filled, block in groupby(lines, _is_filled) if is_filled)
    split = ((cells_in(line, separator) for line in b if line[0] != "#") for b in blocks)
    sentences = [[cells for cells in block if len(cells) == width] for block in split]
    sentences = list(filter(None, sentences))
    first = sentences[0][0]
    is_header = not any(map(is_tag, first)) and _TOKEN_HEADINGS & set(map(str.lower, first))
    header = sentences[0].pop(0) if is_header and _is_above_tags(first, sentences) else None
    return _shape(list(filter(None, sentences)), separator, header, has_documents)


def _shape(
    sentences: Sequence[Sentence], separator: str, header: Sequence[str] | None, has_documents: bool
) -> Shape | None:
    columns = list(zip(*(cells for sentence in sentences for cells in sentence), strict=True))
    is_numbered = len(columns) > 2 and all(map(_NUMBER.fullmatch, columns[0]))
    is_conll_u = is_numbered and len(columns) == len(_CONLL_U)
    tagged = [n for n, cells in enumerate(columns) if _are_tags(cells)]
    tag = _tag_column(columns, tagged, is_numbered, is_conll_u)
    others = [n for n in range(is_numbered, len(columns)) if n != tag]
    headed = [n for n in others if header and header[n].lower() in _TOKEN_HEADINGS]
    worded = [n for n in others if n not in tagged and not all(map(str.isdecimal, columns[n]))]
    token = [*headed, *worded, *others][0]

    names = [f"column_{n}" for n in range(1, len(columns) + 1)]
    if header or is_conll_u:
        names = list(header or _CONLL_U)
    elif (token, tagged) == (0, [2, 3]) and _are_chunks(columns[2]):
        names[1:3] = "pos_tags", "chunk_tags"
    has_letters = tag in tagged
    names[token] = "tokens"
    if has_letters or OUTSIDE in columns[tag]:
        names[tag] = "ner_tags"
    elif not is_conll_u:
        names[tag] = "tags"
    is_plain = has_documents or (is_conll_u and _count_from_one(sentences))
    is_plain = is_plain or _are_sentences(sentences, token, tag, has_letters, bool(header))
    numbers = frozenset(n for n in range(len(columns)) if are_integers(columns[n])) - {token, tag}
    return Shape(
        separator,
        tuple(names),
        token,
        tag,
        is_numbered,
        bool(header),
        has_letters,
        is_plain,
        numbers,
    )


def _tag_column(
    columns: Sequence[Sequence[str]], tagged: Sequence[int], is_numbered: bool, is_conll_u: bool
) -> int:
    """The last column of tags, unless it is of chunks, or of the rarer spans inside others."""
    marks = {n: sum(cell not in (OUTSIDE, UNTAGGED) for cell in columns[n]) for n in tagged}
    if is_conll_u:
        return next((n for n in tagged if marks[n]), _CONLL_U.index("upos"))
    layers = [n for n in tagged if not _are_chunks(columns[n])] or tagged
    if not layers:
        return len(columns) - 1
    return layers[0] if is_numbered or marks[layers[-1]] * 2 < marks[layers[0]] else layers[-1]


def _are_sentences(
    sentences: Sequence[Sentence], token: int, tag: int, has_letters: bool, has_header: bool
) -> bool:
    """Whether tokens and tags behave as in sentences, which a table's cells do not by chance."""
    tokens = [cells[token] for sentence in sentences for cells in sentence]
    tags = Counter(cells[tag] for sentence in sentences for cells in sentence)
    are_parted = len(tokens) > len(sentences) * 2 and len(sentences) > 1
    if sum(" " in each for each in tokens) * 2 > len(tokens):
        return False
    if has_letters and any(len(each) > 1 and parted(each) for each in tags):
        has_start = any(each[:2] in ("B-", "I-", "S-", "U-") for each in tags)
        return are_parted or (has_start and OUTSIDE in tags and not has_header)
    if has_letters:
        return are_parted and tags.keys() <= {"B", "I", OUTSIDE, UNTAGGED}
    if not are_parted or len(sentences) < 3:
        return False
    ends = sum(not sentence[-1][token].strip(".!?。\"'”") for sentence in sentences)
    are_parts_of_speech = all(map(_PART_OF_SPEECH.fullmatch, tags)) and ends * 2 > len(sentences)
    return tags[OUTSIDE] * 2 > len(tokens) or are_parts_of_speech


def _first_lines(source: Source) -> list[str]:
    with source.bytes() as stream:
        start = stream.read(_SAMPLED_BYTES)
    lines = re.split(r"\r\n?|\n", start.decode(source.encoding, "replace").lstrip("\ufeff"))
    return lines if len(start) < _SAMPLED_BYTES else lines[:-1]


def _is_filled(line: str) -> bool:
    return bool(line.strip())


def _is_above_tags(first: Sequence[str], sentences: Sequence[Sentence]) -> bool:
    """A first token may be `Word` too, but then its tag comes again."""
    below = [cells for sentence in sentences for cells in sentence][1:]
    return bool(below) and all(cells[-1] != first[-1] for cells in below)


def _are_tags(cells: Sequence[str]) -> bool:
    return sum(map(is_tag, cells)) >= len(cells) * _MOST


def _are_chunks(cells: Sequence[str]) -> bool:
    return not {"B-NP", "I-NP", "B-VP", "I-VP", "I-NC", "B-NC"}.isdisjoint(cells)


def _count_from_one(sentences: Sequence[Sentence]) -> bool:
    """CoNLL-U's words count from 1, and each has a head among them or none."""
    heads = (cells[_CONLL_U.index("head")] for sentence in sentences for cells in sentence)
    are_heads = all(head == UNTAGGED or head.isdecimal() for head in heads)
    has_gaps = any(UNTAGGED in cells for sentence in sentences for cells in sentence)
    return are_heads and has_gaps and all(s[0][0].split("-")[0] == "1" for s in sentences)
