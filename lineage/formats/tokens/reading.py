"""A table's lists of tokens and tags, as a text with spans."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from lineage.errors import InputError, advice, counted, quoted
from lineage.formats.options import ReadOptions, names
from lineage.formats.tables.spool import READER_BYTES, Spool
from lineage.formats.tables.table import Table
from lineage.formats.tables.writing import dumps
from lineage.formats.tokens.bounds import Bounds, bounds_of, found_in
from lineage.formats.tokens.conll import Sentences
from lineage.formats.tokens.tags import OUTSIDE, UNTAGGED, parted, runs_in, scheme_of
from lineage.formats.tools.content import Content
from lineage.model import progress
from lineage.model.columns import LINE, column_key
from lineage.model.kinds.spans import spans_label
from lineage.model.label_cells import list_in
from lineage.model.tagging import COMMENTS, DOCSTART, OFFSETS, TOKEN_COLUMNS, Tagging

# The first is always of tokens. The others are if they are as long as the tokens.
_TAGS = ("ner_tags", "tags", "labels", "ner", "ner_labels", "bio_tags", "slots", "label")
_NO_TAGS = {UNTAGGED, "-1", "None"}
_SAMPLED_ROWS = 200
_MOST = 0.9


def read_tagged(content: Content, options: ReadOptions, earlier: Sequence[Tagging]) -> Table | None:
    """None if the file has no tagged tokens. `earlier` are the store's taggings."""
    fields = {column_key(name): name for name in content.fields}
    tokens = next((key for key in TOKEN_COLUMNS if key in fields), None)
    if tokens is None or tokens in _keys(options, "attribute", "ignore", "id"):
        return None
    first = content.value(fields[tokens])
    if not (first := list_in(first) if isinstance(first, str) else first):
        return None
    if not isinstance(first, list) or not _are_words(first):
        return None
    table = _as_named_before(content.table, earlier)
    taggings = _taggings(table, tokens, options, earlier)
    return _Tagged(table, tokens, taggings, options, earlier).read() if taggings else None


def _are_words(items: Sequence[Any]) -> bool:
    """Numbers are read as words too."""
    return all(isinstance(item, str) for item in items)


def _keys(options: Any, *wanted: str) -> list[str]:
    return [column_key(name) for option in wanted for name in names(options.get(option))]


def _as_named_before(table: Table, earlier: Sequence[Tagging]) -> Table:
    """CoNLL columns have no names, so an export takes those of the columns that it was made of."""
    if not isinstance(table, Sentences):
        return table
    seen = table.layout_seen
    alike = (each for each in earlier if len(each.columns) == len(seen.columns))
    at = seen.columns.index(seen.tokens)
    old = next((each for each in alike if each.columns.index(each.tokens) == at), None)
    if old is None or old.columns == seen.columns:
        return table
    renamed = dict(zip(seen.columns, old.columns, strict=True)) | {seen.tokens: seen.tokens}
    return replace(
        table.renamed({column_key(name): new for name, new in renamed.items()}),
        layout_seen=replace(seen, columns=tuple(renamed.values()), tags=old.tags),
    )


def _taggings(
    table: Table, tokens: str, options: ReadOptions, earlier: Sequence[Tagging]
) -> dict[str, Tagging]:
    """The columns of tags by key, each with what the first rows tell of the file."""
    sample = next(table.batches()).head(_SAMPLED_ROWS)
    lengths = [len(list_in(cell or "") or ()) for cell in sample[tokens]]

    def is_of_tokens(key: str) -> bool:
        cells = [
            (list_in(c) or [], n) for c, n in zip(sample[key], lengths, strict=True) if c and n
        ]
        same = sum(len(items) == n and _are_words(items) for items, n in cells)
        return max(lengths) > 1 and same >= len(cells) * _MOST and same > 0

    seen = table.layout_seen if isinstance(table, Sentences) else None
    sure = [column_key(each.tags) for each in ([seen] if seen else [*earlier, Tagging()])]
    listed = {tokens, *sure, *map(column_key, seen.columns if seen else ())}
    kept = (key for key in table.columns if key not in _keys(options, "ignore"))
    per_token = [key for key in kept if key in listed or is_of_tokens(key)]
    free = [key for key in per_token if key not in (tokens, *_keys(options, "attribute"))]
    if not (chosen := [key for key in _keys(options, "label") if key in free]):
        before = [key for each in earlier if (key := column_key(each.tags)) in free]
        usual = [key for key in (*sure, *_TAGS) if key in free and not options.get("label")]
        chosen = list(dict.fromkeys(before)) or usual[:1]
    columns = tuple(table.columns[key] for key in per_token)
    plain = replace(seen or Tagging(), tokens=table.columns[tokens], columns=columns)
    return {key: replace(plain, tags=table.columns[key]) for key in chosen}


@dataclass
class _Tagged:
    """Reads a table twice: for what its tags and texts are like, and then for its spans."""

    table: Table
    tokens: str
    taggings: dict[str, Tagging]
    options: ReadOptions
    earlier: Sequence[Tagging]

    def read(self) -> Table:
        table, batches = self.table, Spool(READER_BYTES)
        counts = {key: Counter[str]() for key in self.taggings}
        own = next((key for key in _keys(self.options, "text") if key != self.tokens), "text")
        has_text = own in table.columns and self.tokens not in _keys(self.options, "text")
        empty = 0
        for batch in table.batches():
            if "id" not in table.columns and not self.options.get("id"):
                is_empty = batch[self.tokens] == "[]"
                empty, batch = empty + int(is_empty.sum()), batch.remove(is_empty)
            batches.append(batch)
            for key, counter in counts.items():
                counter.update(tag for tags in self._lists(batch, key) for tag in tags or ())
            if has_text:
                pairs = zip(batch[own], self._lists(batch, self.tokens), strict=True)
                has_text = all(found_in(t or "", each or ()) is not None for t, each in pairs)
        numbered = {key: self._settle(key, counter) for key, counter in counts.items()}

        # A text that the tokens do not spell stays beside them.
        text = own if has_text else "text" if own not in table.columns else self.tokens
        text = self.tokens if self.tokens in _keys(self.options, "text") else text
        spool, filled = Spool(READER_BYTES), set[str]()
        with progress.step(f"Reading the tags of {table.name}") as advance:
            for batch in batches:
                batch = self._with_spans(batch, text, has_text, numbered)
                filled |= {column.name for column in batch if column.count()}
                spool.append(batch)
                advance(batch.height)
        columns = {text if key == self.tokens else key: name for key, name in table.columns.items()}
        columns |= {text: table.columns.get(text, text), OFFSETS: OFFSETS}
        for key in {OFFSETS, DOCSTART, COMMENTS} - filled:
            columns.pop(key, None)
        note = f"Left out {counted(empty, 'sentence')} of {table.name} without tokens or an id."
        return Table(
            table.name,
            columns,
            lambda: (batch.select(LINE, *columns) for batch in spool),
            table.unit,
            notes=(*table.notes, *[note] * bool(empty)),
            classes={key: each for key, each in table.classes.items() if key not in self.taggings},
            structured=table.structured - {self.tokens, *self.taggings},
            keeps_repeats=True,
            taggings=self.taggings,
            tagged_text=text,
        )

    def _lists(self, batch: pl.DataFrame, key: str) -> Iterator[list[str] | None]:
        """Hugging Face leaves the tags of an unlabelled sentence empty, or gives each -1."""
        for line, cell in batch.select(LINE, key).iter_rows():
            items = list_in(cell) if cell else []
            if items is not None and key != self.tokens and set(map(str, items)) <= _NO_TAGS:
                yield None
            elif items is not None and _are_words(items):
                yield items
            else:
                raise InputError(
                    f"{self.table.place(line)}: {quoted(self.table.columns[key])} is not a list "
                    f"with a word for each token, but {quoted(cell)}"
                )

    def _settle(self, key: str, counts: Counter[str]) -> dict[str, str]:
        """Complete a column's tagging. Returns the names of its tags, if they are numbers."""
        listed = tuple(self.table.classes.get(key, ()))
        numbered = {}
        if counts and not listed and all(tag.removeprefix("-").isdecimal() for tag in counts):
            listed = self._names(key, counts)
            numbered = {str(number): name for number, name in enumerate(listed)}
            counts = Counter({numbered[tag]: count for tag, count in counts.items()})
        counts = counts + Counter(listed)
        typed = any(len(tag) > 1 and parted(tag) for tag in counts) or counts.keys() <= {OUTSIDE}
        facts: dict[str, Any] = {"scheme": scheme_of(counts), "typed": typed, "names": listed}
        self.taggings[key] = replace(self.taggings[key], **facts)
        return numbered

    def _names(self, key: str, counts: Counter[str]) -> tuple[str, ...]:
        parts = (name for each in names(self.options.get("tag_names")) for name in each.split(","))
        given = tuple(map(str.strip, parts))
        listed = given or next((each.names for each in self.earlier if each.names), ())
        if odd := next((tag for tag in counts if not 0 <= int(tag) < len(listed)), None):
            lack = f"only {counted(len(listed), 'tag')} are named" if listed else "no names"
            raise InputError(
                f"{self.table.name}: {quoted(self.table.columns[key])} has numbers such as {odd} "
                f"for tags, and {lack}",
                advice(
                    "Name them in the order of their numbers, as in {--tag-names} O,B-PER,I-PER.",
                    "A dataset's card usually lists them.",
                ),
            )
        return listed

    def _with_spans(
        self, batch: pl.DataFrame, text: str, has_text: bool, numbered: dict[str, dict[str, str]]
    ) -> pl.DataFrame:
        cells: dict[str, list[str | None]] = {key: [] for key in (text, OFFSETS, *self.taggings)}
        lists = (self._lists(batch, key) for key in (self.tokens, *self.taggings))
        texts = batch[text] if has_text else [None] * batch.height
        for line, own, tokens, *tagged in zip(batch[LINE], texts, *lists, strict=True):
            words = own or " ".join(tokens)
            bounds = found_in(words, tokens) or []
            edges = []
            for key, tags in zip(self.taggings, tagged, strict=True):
                spans = tags and self._spans(key, tags, numbered[key], bounds, line)
                cells[key].append(None if spans is None else spans_label(spans))
                edges += [edge for span in spans or () for edge in span[:2]]
            cells[text].append(words or None)
            is_plain = words.split() == tokens or bounds_of(words, edges) == bounds
            cells[OFFSETS].append(None if is_plain else dumps(bounds))
        if OFFSETS in self.table.columns:
            del cells[OFFSETS]
        return batch.with_columns(pl.Series(key, each, pl.String) for key, each in cells.items())

    def _spans(
        self, key: str, tags: list[str], numbered: dict[str, str], bounds: Bounds, line: int
    ) -> list[tuple[int, int, str]]:
        place, scheme = self.table.place(line), self.taggings[key].scheme
        if len(tags) != len(bounds):
            raise InputError(
                f"{place}: {counted(len(bounds), 'token')}, but {counted(len(tags), 'tag')} "
                f"in {quoted(self.table.columns[key])}"
            )
        try:
            runs = runs_in([numbered[tag] for tag in tags] if numbered else tags, scheme)
        except KeyError as error:
            raise InputError(
                f"{place}: this sentence has the tag {quoted(error.args[0])}, "
                f"among tags of the scheme {scheme}",
                "Write it as O, or with its letter, as in B-PER.",
            ) from None
        spans = ((bounds[first][0], bounds[after - 1][1], name) for first, after, name in runs)
        return [span for span in spans if span[0] < span[1]]
