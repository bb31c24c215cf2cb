"""Look for each of a chat's questions by itself, and not only for its main one."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from lineage.leakage.inputs.fields import DOCUMENT, SUPPORT, TURNS

# Which of its `TURNS` was found, of the row and of the record. Null stands for the main text.
ROW_TURN, OTHER_TURN = "row turn", "other turn"


@dataclass(frozen=True)
class WithTurns:
    """`records` are the given ones, followed by one for each of their `TURNS`.

    `origins` has, for each of them, the `owner` that it comes from and which `turn` it is.
    """

    records: pl.DataFrame
    origins: pl.DataFrame

    @classmethod
    def of(cls, given: pl.DataFrame) -> Self:
        given = given.select("text", SUPPORT, DOCUMENT, TURNS, owner=pl.int_range(pl.len()))
        turns = given.filter(pl.col(TURNS).list.len() > 0).explode(TURNS)
        # The main text supports a turn, as an answer does a question: follow-ups are often stock.
        turns = turns.select(
            "owner",
            pl.concat_list("text").alias(SUPPORT),
            pl.col(TURNS).alias(DOCUMENT),
            text=TURNS,
            turn=pl.int_range(pl.len()).over("owner"),
        )
        both = pl.concat([given.drop(TURNS), turns], how="diagonal")
        return cls(both.drop("owner", "turn"), both.select("owner", "turn"))


def of_owners(pairs: pl.DataFrame, rows: WithTurns, others: WithTurns) -> pl.DataFrame:
    """Contained pairs, with `row` and `other` numbering the given records."""
    row, other = rows.origins[pairs["row"]], others.origins[pairs["other"]]
    pairs = pairs.with_columns(
        row["turn"].alias(ROW_TURN),
        other["turn"].alias(OTHER_TURN),
        row=row["owner"],
        other=other["owner"],
    )
    # What stands inside a turn is found in its chat too, with the span counted from there.
    holder = pl.when(pl.col("start").is_null()).then(ROW_TURN).otherwise(OTHER_TURN)
    return pairs.filter(holder.is_null())


def found_text(text: str, turn: pl.Series) -> pl.Expr:
    """The column `text`, or the one of `TURNS` that was found in its place."""
    return pl.coalesce(pl.col(TURNS).list.get(pl.lit(turn), null_on_oob=True), text).alias(text)
