"""Notes that suggest what to do about an annotator report's findings."""

from collections.abc import Iterator, Sequence
from statistics import median

from lineage.errors import advice, counted, listed, quoted
from lineage.quality.annotators.results import Annotator, Flag, Lean, ModelComparison

_FLAGS: dict[Flag, str] = {
    "random": "Answering at random, or hardly better",
    "constant": "Nearly always giving the same answer",
    "contrary": "Answering by a pattern at odds with the rest, as if labels were mixed up",
}
_MOST = 3


def on_flags(annotators: Sequence[Annotator], undecided: Sequence[str]) -> Iterator[str]:
    for flag, words in _FLAGS.items():
        if names := [each.annotator for each in annotators if each.flag == flag]:
            yield f"{words}: {listed(names)}."
    if any(each.flag for each in annotators):
        yield (
            "Read some of their rows, then see what would change with "
            "`lineage withdraw --annotator NAME --reason TEXT --dry-run`."
        )
    if undecided:
        yield (
            f"{listed(undecided)} agree with their partners no better than chance, and the votes "
            "cannot say who is at fault. Give them gold rows, or other partners."
        )


def on_weak_raters(annotators: Sequence[Annotator]) -> Iterator[str]:
    """Those on a scale who do better than guessing, and surely not half as well as most."""
    sound = [each for each in annotators if each.bias and each.interval and not each.flag]
    usual = median(each.ability or 0 for each in sound) if sound else 0
    weak = [each for each in sound if each.interval and each.interval[1] < usual / 2]
    for each in sorted(weak, key=lambda each: each.ability or 0)[:_MOST] if usual > 0 else ():
        yield (
            f"{quoted(each.annotator)} ranks the rows poorly: a correlation of {each.ability:.2f} "
            f"with the others, where {usual:.2f} is usual."
        )


def on_biases(annotators: Sequence[Annotator]) -> Iterator[str]:
    biased = [(each, each.bias) for each in annotators if each.bias and each.bias.clear]
    sound = [(each, bias) for each, bias in biased if not each.flag]
    for each, bias in sorted(sound, key=lambda found: -abs(found[1].steps))[:_MOST]:
        yield (
            f"{quoted(each.annotator)} is biased, and rates {abs(bias.steps):.1f} steps "
            f"{'higher' if bias.steps > 0 else 'lower'} than the others on the same rows."
        )


def on_leans(annotators: Sequence[Annotator], by: str | None) -> Iterator[str]:
    sound = [each for each in annotators if not each.flag]
    unbiased = [each for each in sound if not (each.bias and each.bias.clear)]
    overall = [(each, each.lean) for each in unbiased if each.lean and each.lean.clear]
    for each, lean in sorted(overall, key=lambda found: -found[1].interval[0])[:_MOST]:
        yield f"{quoted(each.annotator)} {_leans(lean)}."
    within = [(each, lean) for each in sound for lean in each.group_leans]
    within.sort(key=lambda found: (found[1].elsewhere or 0) - found[1].interval[0])
    for each, lean in within[:_MOST]:
        value = "empty" if lean.group is None else quoted(lean.group)
        rest = "" if lean.elsewhere is None else f" (elsewhere the gap is {lean.elsewhere:+z.0%})"
        yield f"Where {by} is {value}, {quoted(each.annotator)} {_leans(lean)}{rest}."
    if by is not None and not within:
        yield f"Nobody clearly leans to a class within a value of {by}."


def on_models(models: Sequence[ModelComparison]) -> Iterator[str]:
    for model in models[:_MOST]:
        behind = [each for each in model.classes if each.interval and each.interval[1] < 0]
        if behind:
            names = listed(each.label for each in sorted(behind, key=lambda c: c.difference or 0))
            yield f"{quoted(model.annotator)} finds less of {names} than a second person does."


def on_evidence(annotators: Sequence[Annotator], gold_rows: int, of_people: bool) -> Iterator[str]:
    compared = sum(each.consensus is not None for each in annotators)
    if compared and not of_people:
        yield "No two people share a row, so models and rules count among the others."
    if compared == 2 and not gold_rows:
        yield advice(
            "Two annotators cannot be ranked by each other.",
            "Add a third",
            ", or pass {--gold} FILE.",
        )
    elif annotators and not gold_rows:
        yield advice(
            "Only known answers show a mistake that everyone makes: pass some with {--gold} FILE."
        )
    unjudged = sum(each.consensus is None and each.gold is None for each in annotators)
    if compared and unjudged:
        yield f"There is no gold row or consensus to judge {counted(unjudged, 'annotator')} by."


def _leans(lean: Lean) -> str:
    return (
        f"gives {quoted(lean.label)} on {lean.share:.0%} of {counted(lean.rows, 'row')}, "
        f"where the others give it on {lean.others:.0%}"
    )
