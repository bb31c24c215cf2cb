"""Notes that explain an agreement report's figures."""

from collections.abc import Iterator, Sequence

from lineage.errors import advice, counted, quoted
from lineage.quality.agreement.results import AgreementGroup, Difference, Figures

# Krippendorff's customary bounds for relying on labels, and for tentative conclusions.
_RELIABLE, _TENTATIVE = 0.8, 0.667
_DOMINANT = 0.7
_LOW_KAPPA = 0.6
_WORTH_A_RULE = 0.02
_GROUPS_NOTED = 5


def on_figures(figures: Figures, has_one_class_a_row: bool) -> Iterator[str]:
    if not figures.rows:
        yield advice(
            "Agreement needs rows that two annotators have labelled.",
            "Commit their labels with an annotator column",
            ", or with {--annotator} NAME.",
        )
        return
    if has_one_class_a_row and figures.raw and figures.fleiss is not None:
        top = max(figures.classes, key=lambda each: each.share)
        if min(top.share, figures.raw) >= _DOMINANT and figures.fleiss < _LOW_KAPPA:
            chance = (figures.raw - figures.fleiss) / (1 - figures.fleiss)
            yield (
                f"Raw agreement is high ({figures.raw:.0%}) and kappa low because one class "
                f"dominates: {quoted(top.label)} has {top.share:.0%} of the votes, so chance alone "
                f"would agree {chance:.0%} of the time. Judge by the rarer classes."
            )
    if "alpha" not in figures.intervals:
        return
    low, high = figures.intervals["alpha"]
    if low >= _RELIABLE:
        yield f"Alpha is above {_RELIABLE}, the usual bar for relying on labels."
        return
    if high >= _RELIABLE:
        yield (
            f"On {counted(figures.rows, 'shared row')}, alpha may be on either side of "
            f"{_RELIABLE}, the usual bar for relying on labels. More shared rows would tell."
        )
    else:
        bar = _TENTATIVE if high < _TENTATIVE else _RELIABLE
        use = "drawing even tentative conclusions from" if high < _TENTATIVE else "relying on"
        yield f"Alpha is below {bar}, the usual bar for {use} one annotator's labels."
    step = "See who differs with `lineage annotators`." if figures.annotators else ""
    worst = figures.confusions[0] if figures.confusions else None
    if worst and worst.share >= _WORTH_A_RULE and len(figures.classes) > 2:
        step = (
            f"Start with {quoted(worst.a)} against {quoted(worst.b)} in the guideline: "
            f"{worst.share:.0%} of the disagreement, on {counted(worst.rows, 'row')}. {step}"
        )
    if step:
        yield step.strip()


def on_guidelines(groups: Sequence[AgreementGroup]) -> Iterator[str]:
    if sum(group.alpha is not None for group in groups) < 2:
        yield "There is nothing to compare: fewer than two guidelines have an alpha."
    for group in groups[-_GROUPS_NOTED:]:
        if group.difference:
            yield f"Under {_name(group.value)}, {_change(group.difference)}."
        if shared := group.on_shared_rows:
            yield (
                f"On the {counted(shared.rows, 'row')} labelled under both, {_change(shared)}. "
                "If these were relabelled because they were disputed, some gain is to be expected "
                "from any second try: a random sample is the fair test."
            )


def on_attribute(groups: Sequence[AgreementGroup], by: str) -> Iterator[str]:
    compared = [(group.value, group.difference) for group in groups if group.difference]
    clear = [each for each in compared if each[1].verdict != "unclear"]
    for value, difference in sorted(clear, key=lambda each: each[1].alpha)[:_GROUPS_NOTED]:
        yield f"Where {by} is {_name(value)}, {_change(difference)}."
    if not compared:
        yield f"There is nothing to compare: fewer than two values of {by} have enough shared rows."
    elif not clear:
        yield f"No value of {by} clearly differs from {_name(compared[0][1].against)} in alpha."


def _change(difference: Difference) -> str:
    low, high = difference.interval
    how = "not clearly different from" if difference.verdict == "unclear" else None
    return (
        f"alpha is {how or difference.verdict + ' than'} that of {_name(difference.against)}: "
        f"{difference.alpha:+.2f} ({low:+.2f} to {high:+.2f})"
    )


def _name(value: str | None) -> str:
    return "(none)" if value is None else quoted(value)
