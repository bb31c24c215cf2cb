"""Decide whether a model's unknown labels are stray answers or a real new class."""

import polars as pl

_name, _count = pl.col("name"), pl.col("count")
_NO_ANSWER = (
    r"(?i)^(n/?a|nan|null|(\w+[ _])?error\b.*|invalid|refus(al|ed)|sorry\b.*|as an ai\b.*"
    r"|i (can ?not|can.t|don.t|do not|am)\b.*|i.m\b.*|\?+)$"
)
# The start of a list or an object that was cut off.
_CUT_OFF = r"^[\[{][^\]})]*$"
_ONLY_MARKS = r"^[\p{P}`\s]+$"
# Where a task has two of these classes, the others are no surprise.
_USUAL_TOGETHER = (
    {"pos", "neg", "neu", "positive", "negative", "neutral", "mixed"},
    {"yes", "no", "maybe"},
    {"entailment", "contradiction", "neutral"},
)
# Of a model's answers: a share that shows a class, and one that shows it against other signs.
_SHARE, _LARGE_SHARE = 0.1, 0.2
# People who have given this many labels have met the common classes.
_ENOUGH_LABELS = 30
# While this share of people's labels are the only one of their class, more classes are to come.
_STILL_NEW = 0.1
_SHARE_OF_BUILT_NAMES = 0.25


def strays_among(new: pl.DataFrame, known: pl.DataFrame, answers: int) -> pl.Series:
    """Those of the `new` names, which only models use, that are no class of the task.

    Both have a `name`, which is a `label_keys`, one way that it is `spelled`, and a `count`.
    new: how many `models` use it, and how often on rows that people have `judged`.
    known: how many uses are `by_people`.
    `answers` is how many names the models give in all.
    """
    is_common = (_count > 1) & (_count >= answers * min(_SHARE, 0.5 / max(known.height, 1)))
    classes = known if known.height else new.filter(is_common, ~_name.str.contains(_NO_ANSWER))
    is_cut_off = _name.str.contains(_CUT_OFF)
    if classes.is_empty():
        return new.filter(is_cut_off)["name"]
    value, values = _name.cast(pl.Float64, strict=False), classes["name"].cast(float, strict=False)
    numbered = classes.filter(values.is_not_null())["count"].sum()
    is_scale = numbered == classes["count"].sum() or (
        known.is_empty() and numbered >= 0.7 * answers and values.count() > 1
    )
    words = pl.col("spelled").str.count_matches(r"\S+")
    is_prose = words > classes.select(words.max()).item() + 2
    is_misshapen = _name.str.contains(_NO_ANSWER)
    if classes["name"].str.contains(r"\w").all():
        is_misshapen |= _name.str.contains(_ONLY_MARKS)
    is_unlike = value.is_null() if is_scale else is_prose

    people = known["by_people"]
    if (people > 0).sum() < 2 and not (is_scale and known.height):
        # With nothing else to go by, how often an answer comes says more than how it looks.
        repeated = known.height + int((new["count"] > 1).sum())
        is_large = _count >= answers * min(_LARGE_SHARE, 0.8 / repeated)
        is_misshapen &= ~is_large | (_count == 1)
        is_unlike &= ~is_large | ((_count == 1) & is_scale)
    is_misshapen |= is_cut_off | is_unlike
    if (people > 0).sum() < 2 or (people == 1).sum() > int(people.sum()) * _STILL_NEW:
        return new.filter(is_misshapen)["name"]
    # People who saw the same rows and never needed the class speak against it.
    is_overruled = (pl.col("judged") * 2 > _count) & (_count < answers * _LARGE_SHARE)
    is_class = is_common & ~(is_overruled & pl.lit(people.sum() >= _ENOUGH_LABELS))
    # Models come upon one name, or repeat one that is built like the others, if they were told it.
    is_built = pl.col("spelled").str.contains(r"^\w+[-_]\S+$")
    are_built = known.select(is_built.mean()).item() >= _SHARE_OF_BUILT_NAMES
    usual = (each for each in _USUAL_TOGETHER if len(each.intersection(known["name"])) > 1)
    # `positive` beside `pos` is the model's own word for it, and no further class.
    taken = known["name"].str.head(3).implode()
    is_class |= _name.is_in([name for each in usual for name in each]) & ~_name.str.head(3).is_in(
        taken
    )
    if not is_scale:
        is_class |= (pl.col("models") > 2) | (is_built & pl.lit(are_built) & (_count > 1))
    else:
        is_class |= (value % 1 == 0) & value.is_between(values.min(), values.max())
    return new.filter(is_misshapen | ~is_class.fill_null(False))["name"]
