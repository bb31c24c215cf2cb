"""The kind `preference`: a label says which of a row's two answers is the better."""

import polars as pl

from lineage.errors import quoted
from lineage.model.columns import Task
from lineage.model.kinds.classes import Classes
from lineage.model.labels import BadLabelError
from lineage.model.wording import Texts

# The text columns that the labels `a` and `b` name.
ANSWERS = ("answer_a", "answer_b")
# What files call an answer, before its letter or number.
ANSWER_NAMES = ("answer", "response", "output", "completion", "conversation", "summary", "model")
_SPELLINGS = {
    "a": "a|1|first|left",
    "b": "b|2|second|right",
    "tie": r"tie.*|draw|equal|same|both(.(good|bad))?|neither",
}


class Preference(Classes):
    plural = "preferences"
    how_to_answer = "Say which answer is the better: a for answer_a, b for answer_b, or tie."
    own_classes = ("a", "b", "tie")
    has_fixed_classes = True
    format = 2
    hub_category, hub_task = "text-generation", ""

    def parse(self, cell: str, task: Task) -> str:
        return str(self.spelled(pl.Series([cell]), task)[0])

    def spelled(self, cells: pl.Series, task: Task) -> pl.Series:
        labels = winners(cells)
        if len(bad := cells.filter(labels.is_null())):
            raise BadLabelError(
                bad[0], f"{quoted(bad[0])} names neither answer", "Write a, b or tie."
            )
        return labels

    def in_words(self, label: str, texts: Texts) -> str:
        return label if label == "tie" else f"answer_{label} wins"


def winners(cells: pl.Series) -> pl.Series:
    """`a`, `b` or `tie` for each cell that says one, as `Response B` and `model_a` do."""
    around = f"""^(\\[")?(({"|".join(ANSWER_NAMES)})[ _-]?)?|( wins| is better)?("\\])?$"""
    said = pl.first().str.strip_chars().str.to_lowercase().str.replace_all(around, "")
    found = (pl.when(said.str.contains(f"^({s})$")).then(pl.lit(k)) for k, s in _SPELLINGS.items())
    return cells.to_frame().select(pl.coalesce(found).alias(cells.name)).to_series()


def other_sides(cells: pl.Series, where: pl.Series) -> pl.Series:
    """Labels that name the same answers once those have changed places, `where` they have."""
    if not where.any():
        return cells
    other = winners(cells).replace({"a": "b", "b": "a"})
    return cells.zip_with(~where | other.is_null(), other)
