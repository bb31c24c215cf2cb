"""Find a file's written answers or rankings, and tell such answers from classes."""

import re
from itertools import chain

import polars as pl

from lineage.formats.columns.claims import Claims
from lineage.formats.tables.prose import is_prose
from lineage.formats.tables.usual_names import LABELS
from lineage.model.kinds.base import kind_of
from lineage.model.kinds.text import PASSAGES
from lineage.model.sequences import are_rankings

# The names under which a file's answers are its labels, without any option.
ANSWERS = ("answers", "answer")
_OF_ANSWERS = re.compile(
    r"(?i)(?<![a-z])(answer|response|reply|reference|summary|translation|transcript(ion)?|caption"
    r"|rewrite|correction|paraphrase|completion|output|solution)s?(?![a-z])"
)
# Options' letters and yes or no are classes, however few of them a small file repeats.
_CHOICE = r"(?i)^(\(?[a-j][.)]?|yes|no|maybe|true|false)$"
_FEW_ROWS, _MANY_ROWS, _MOST_CLASSES = 10, 200, 50


def are_written(name: str, counts: pl.DataFrame) -> bool:
    """Classes come back from row to row, and written answers seldom do.

    `counts` has a column's distinct `cell`s, each with its `count`.
    """
    cells, rows = counts["cell"], int(counts["count"].sum())
    if kind_of("text").is_shown_by(cells):
        return True
    if cells.is_empty() or cells.str.contains(r"^\[\s*[\[{(]|^\{").sum() * 2 > len(cells):
        return False
    # Sets of classes differ from row to row too, but their members do not.
    parts = pl.col("cell").str.extract_all(r"""[^\s\[\]"'|;,#][^\[\]"|;,#]*""").list.unique()
    members = counts.with_columns(part=parts).explode("part").drop_nulls()
    # The share of the rows that say something which no other does.
    lone = members.filter(pl.sum("count").over("part") == 1)["cell"].n_unique() / rows
    numbers = cells.cast(pl.Float64, strict=False)
    if not _OF_ANSWERS.search(name):
        return lone >= 0.7 and _are_wordy(cells.filter(~cells.str.starts_with("[")), rows)
    if not numbers.has_nulls():
        return len(cells) > _MOST_CLASSES and lone > 0.1 and bool((numbers % 1 == 0).all())
    if cells.str.contains(_CHOICE).all():
        return False
    if rows < _FEW_ROWS:
        return lone > 0.5 and bool(cells.str.contains("[^a-z_-]").any())
    return lone >= 0.5 or members["part"].n_unique() > max(_MOST_CLASSES, rows / 5)


def _are_wordy(cells: pl.Series, rows: int) -> bool:
    """The fewer the rows, the more a cell must look like a sentence and not a class's long name."""
    if len(cells) * 2 < rows:
        return False
    if rows >= _MANY_ROWS and cells.str.contains(r"\w \w").sum() * 3 > len(cells):
        return True
    sentences = cells.str.contains(r"(\S+\s+){7}\S|\s.*[.!?]$|[。！？]").sum()
    return rows > 2 and sentences * 2 > len(cells) and is_prose(cells.to_list())


def place_answers(claims: Claims, task: str | None) -> None:
    """Take a column `answer` or `answers` for the labels, in a file that has no others.

    A new task keeps that name, and a question and its passage keep theirs, which trainers look for.
    """
    known = claims.known
    key = next(iter(claims.unknown(ANSWERS)), None)
    if key is None or known.contents is None:
        return
    written = [each.name for each in known.tasks.values() if kind_of(each).is_written]
    if task or len(written) != 1:
        counts = claims.sample[key].drop_nulls().alias("cell").value_counts()
        # Beside a `score` or a `category`, a plain answer is what was graded or sorted.
        is_judged = claims.unknown(chain(*LABELS)) and key not in claims.table.structured
        has_others = known.with_role("label") or is_judged
        if (has_others and not task) or not are_written(key, counts):
            return
    if len(claims.free) == 1 and not (claims.has("text") or known.with_role("text")):
        return  # it is the file's only text
    name = task or (written[0] if written else claims.name(key))
    claims.placed[claims.take([key])[0]] = known.column(name, "label")


def place_rankings(claims: Claims, task: str | None) -> None:
    """Take a column `ranking` for the labels, in a file that has no others."""
    known = claims.known
    for key in claims.unknown(["ranking"]) if known.contents and not claims.has("label") else ():
        cells = claims.sample[key].drop_nulls()
        if are_rankings(cells.unique(), len(cells), is_named_rank=True):
            ranked = [each.name for each in known.tasks.values() if kind_of(each).is_sequence]
            name = task or (ranked[0] if len(ranked) == 1 else claims.name(key))
            claims.placed[claims.take([key])[0]] = known.column(name, "label")


def place_question(claims: Claims) -> None:
    """Beside answers, a new dataset's texts are the question and any passage that it is about."""
    is_asked = any(key in claims.placed for key in ANSWERS) and "question" in claims.free
    if is_asked and not claims.known.with_role("text"):
        passage = claims.unknown((*PASSAGES, "text"))[:1]
        claims.place(claims.take(["question", *passage]), "text", keep_names=True)
