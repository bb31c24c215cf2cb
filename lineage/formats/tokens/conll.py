"""CoNLL columns: a token to a line, and an empty line after each sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lineage.errors import InputError, counted, quoted
from lineage.formats.files.source import Source
from lineage.formats.json.values import without_collector
from lineage.formats.options import ReadOptions
from lineage.formats.tables.spool import READER_BYTES, Spool
from lineage.formats.tables.table import Table, batch_of, chunks, keyed, tidy
from lineage.formats.tokens.conll_shape import (
    DOCUMENT_MARK,
    Shape,
    are_integers,
    cells_in,
    shape_of,
)
from lineage.formats.tokens.tags import UNTAGGED, is_tag
from lineage.model import progress
from lineage.model.structured import as_typed
from lineage.model.tagging import COMMENTS, DOCSTART, Tagging


@dataclass(frozen=True, kw_only=True)
class Sentences(Table):
    """A line a sentence, with a list in each of the file's columns."""

    layout_seen: Tagging


def read_conll(source: Source, options: ReadOptions) -> Table:
    if (shape := shape_of(source)) is None:
        raise InputError(
            f"{source.name} does not have CoNLL columns",
            "Give each line a token and its tag, and leave a line empty after each sentence.",
        )
    columns = keyed([*shape.names, DOCSTART, COMMENTS], source.name)

    spool = Spool(READER_BYTES)
    with progress.step(f"Parsing {source.name}") as advance, without_collector():
        for chunk in chunks(_sentences(source, shape), lambda row: sum(map(len, row[1]))):
            spool.append(tidy(batch_of(chunk, list(columns))))
            advance(len(chunk))
    names = shape.names
    seen = Tagging(names[shape.token], names[shape.tag], names, separator=shape.separator)
    lists = frozenset(columns) - {DOCSTART, COMMENTS}
    return Sentences(source.name, columns, lambda: iter(spool), structured=lists, layout_seen=seen)


def _sentences(source: Source, shape: Shape) -> Iterator[tuple[int, list[str]]]:
    """Each sentence's first line, its columns, and the lines above it that are no tokens."""
    first, tokens, marks, comments = 0, list[Sequence[str]](), list[str](), list[str]()
    awaits_header = shape.has_header
    with source.text(None) as text:
        for number, line in enumerate(_with_empty_last(text), 1):
            cells = cells_in(line, shape.separator)
            is_mark = line.startswith(DOCUMENT_MARK)
            if tokens and (is_mark or not line.strip()):
                lists = (_cell(*column, shape) for column in enumerate(zip(*tokens, strict=True)))
                yield first, [*lists, "\n".join(marks), "\n".join(comments)]
                tokens, marks, comments = [], [], []
            if not line.strip():
                continue
            if is_mark:
                marks.append(line)
            elif shape.is_comment(line, cells) or (shape.is_numbered and _is_no_word(cells[0])):
                comments.append(line)
            elif awaits_header:
                awaits_header = False
            else:
                first = first if tokens else number
                fits = len(cells) == len(shape.names)
                tokens.append(cells if fits else _mended(line, cells, shape, source, number))


def _cell(place: int, cells: Sequence[str], shape: Shape) -> str:
    """One column of a sentence. Nothing but `_` says nothing."""
    if place != shape.token and cells.count(UNTAGGED) == len(cells):
        return ""
    return (
        f"[{','.join(cells)}]"
        if place in shape.numbers and are_integers(cells)
        else as_typed(cells)
    )


def _with_empty_last(text: Iterator[str]) -> Iterator[str]:
    yield from (line.removesuffix("\n") for line in text)
    yield ""


def _is_no_word(number: str) -> bool:
    """CoNLL-U numbers a contraction 3-4, above its words, and a word left unsaid 8.1."""
    return "-" in number or "." in number


def _mended(line: str, cells: list[str], shape: Shape, source: Source, number: int) -> list[str]:
    """A token may be a space, or have spaces, though spaces part the columns."""
    extra = len(cells) - len(shape.names)
    if shape.token == 0 and shape.separator == " ":
        if extra == -1 and line.startswith(" "):
            return [" ", *cells]
        if extra > 0 and shape.has_letters and not any(map(is_tag, cells[1 : extra + 1])):
            return [" ".join(cells[: extra + 1]), *cells[extra + 1 :]]
    raise InputError(
        f"{source.name}, line {number}: {counted(len(cells), 'column')} where the other lines "
        f"have {len(shape.names)}, in {quoted(line)}",
        "Give each token a line of its own, with all its tags.",
    )
