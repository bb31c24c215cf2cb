"""The kind `set`: a label is any number of classes, stored as a sorted JSON list."""

import json
import re
from collections.abc import Mapping

import polars as pl

from lineage.model.columns import Task
from lineage.model.kinds.parts import Parts
from lineage.model.label_cells import dumped, list_in, names_in
from lineage.model.labels import LIST_OF_NAMES, SEPARATORS, declared_spelling, members_of
from lineage.model.wording import Phrase, Texts, added, removed

_NO_LABELS = "(no labels)"
# In words, a name is quoted if it could be taken for several, or for a list.
_PLAIN_NAME = rf'[^{SEPARATORS}"\[][^{SEPARATORS}"]*'
_NAME = rf'"(?:[^"\\]|\\["\\])+"|{_PLAIN_NAME}'


class Sets(Parts):
    plural = "sets"
    how_to_answer = "List all the labels that apply, with commas between, or write (no labels)."
    names_classes = True
    item_type = pl.String()
    distances = ("masi", "jaccard", "nominal")
    hub_category, hub_task = "text-classification", "multi-label-classification"

    def is_shown_by(self, cells: pl.Series) -> bool:
        bracketed = cells.filter(cells.str.starts_with("["))
        lists = bracketed.unique(maintain_order=True)
        if any(list_in(c) is not None for c in lists.filter(lists.str.contains(LIST_OF_NAMES))):
            return True
        if len(bracketed) < cells.count() or lists.is_empty():
            return False
        # Brackets around one word, as in [UNK], may be part of a name.
        has_commas = bool(lists.str.contains(",").any())
        return all(map(list_in, lists)) or (has_commas and all(map(names_in, lists)))

    def parse(self, cell: str, task: Task) -> list[str]:
        return members_of(cell, task)

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        parsed = {cell: members_of(cell, task) for cell in cells}
        spelling = declared_spelling({name for names in parsed.values() for name in names}, task)
        return dumped(sorted({spelling(name, cell) for name in parsed[cell]}) for cell in parsed)

    def encoded(self, parts: pl.Series) -> pl.Series:
        return dumped(map(sorted, parts.to_list()))

    def class_names(self, label: pl.Expr) -> pl.Expr:
        return self.decoded(label)

    def renamed(self, cells: pl.Series, names: Mapping[str, str]) -> pl.Series:
        return dumped([names.get(n, n) for n in members_of(cell, Task())] for cell in cells)

    def in_words(self, label: str, texts: Texts) -> str:
        return _listed(json.loads(label)) or _NO_LABELS

    def change_in_words(self, old: str, new: str, before: Texts, after: Texts) -> list[Phrase]:
        had, has = set(json.loads(old)), set(json.loads(new))
        changes = ((added, has - had), (removed, had - has))
        return [phrase(_listed(sorted(names))) for phrase, names in changes if names]

    def from_words(self, cell: str, task: Task, texts: Texts) -> str:
        if cell == _NO_LABELS:
            return "[]"
        names = re.findall(rf"(?:^|, *)({_NAME})", cell)
        if cell in task.labels or not re.fullmatch(rf"(?:{_NAME})(?:, *+(?:{_NAME}))*", cell):
            return cell
        return json.dumps([re.sub(r"\\(.)", r"\1", n[1:-1]) if n[0] == '"' else n for n in names])


def _listed(names: list[str]) -> str:
    return ", ".join(
        name if re.fullmatch(_PLAIN_NAME, name) else '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'
        for name in names
    )
