"""Run the test for one model, and say in a sentence what it found."""

import math
from dataclasses import replace

import numpy as np

from lineage.errors import counted
from lineage.quality.arrays import Codes
from lineage.quality.judging import alternative_test as test
from lineage.quality.judging.panel import Panel
from lineage.quality.judging.results import AtEpsilon, Constant, Judgement, Match

_SHOWN_EPSILONS = (0, 0.05, 0.1, 0.15, 0.2, 0.25)
_MOST_CONSTANTS = 20
# A test that would need over ten times the rows is not worth promising.
_GROWTHS = np.geomspace(1.1, 10, 40).tolist()


def verdict_on(name: str, panel: Panel, said: Codes, epsilon: float, abstentions: int) -> Judgement:
    blank = Judgement(name, "cannot tell", "", int((said >= 0).sum()), abstentions)
    shared = np.sort(test.shared_rows(panel, said))[::-1]
    if np.sum(shared >= test.LEAST_ROWS) < test.LEAST_PEOPLE:
        return _undecided(blank, shared)

    contest = test.contest(panel, said)
    people = zip(
        panel.people.gather(contest.people),
        contest.rows.astype(int).tolist(),
        contest.advantage.tolist(),
        contest.p_values(epsilon).tolist(),
        contest.won(epsilon).tolist(),
        strict=True,
    )
    shown = sorted({*_SHOWN_EPSILONS, epsilon})
    found = replace(
        blank,
        winning_rate=contest.winning_rate(epsilon),
        advantage=float(contest.advantage.mean()),
        people=tuple(Match(*each) for each in people),
        by_epsilon=tuple(AtEpsilon(each, contest.winning_rate(each)) for each in shown),
        least_epsilon=next((n / 100 for n in range(100) if contest.passes(n / 100)), None),
        constant=(constant := _best_constant(panel, said, epsilon)),
    )
    wins = f"{sum(each.won for each in found.people)} of {len(found.people)} people"
    evidence = f"at epsilon {epsilon:g} it wins against {wins}"
    if not contest.passes(epsilon):
        growth = next((each for each in _GROWTHS if contest.passes(epsilon, each)), 1)
        more = math.ceil((growth - 1) * contest.rows.mean())
        if more:
            evidence += f", though at this rate it would pass with {counted(more, 'more row')} each"
        sentence = f"{name} cannot label in place of people on this evidence: {evidence}."
        return replace(found, verdict="fails", sentence=sentence, more_rows=more)
    if constant.winning_rate >= test.PASS_MARK and not constant.beaten:
        return replace(
            found,
            sentence=f"Cannot tell for {name}: {evidence}, but one constant answer passes too, "
            "and the model is not clearly better than that.",
        )
    sentence = f"{name} can label in place of people: {evidence}."
    return replace(found, verdict="passes", sentence=sentence)


def _undecided(blank: Judgement, shared: Codes) -> Judgement:
    """`shared` are the people's rows, the most first."""
    more_people = max(test.LEAST_PEOPLE - len(shared), 0)
    more_rows = test.LEAST_ROWS - (0 if more_people else int(shared[test.LEAST_PEOPLE - 1]))
    wanted = counted(more_rows, "more row")
    if more_people:
        wanted = f"{more_people} more {'person' if more_people == 1 else 'people'} on {wanted}"
    sentence = (
        f"Cannot tell for {blank.annotator}: the test takes {test.LEAST_PEOPLE} people who each "
        f"share {test.LEAST_ROWS} rows with it and with a second person, so it needs {wanted}."
    )
    return replace(blank, sentence=sentence, more_people=more_people, more_rows=more_rows)


def _best_constant(panel: Panel, said: Codes, epsilon: float) -> Constant:
    """Of the people's commonest labels and, on a scale, the one that is nearest to their mean."""
    given = panel.label[said[panel.row] >= 0]
    labels, counts = np.unique(given, return_counts=True)
    tried = labels[np.argsort(-counts, kind="stable")[:_MOST_CONSTANTS]].tolist()
    if (values := panel.labels.values) is not None:
        tried.append(int(np.abs(values - values[given].mean()).argmin()))

    def always(label: int) -> Codes:
        return np.where(said >= 0, label, -1)

    def scores(label: int) -> tuple[float, float]:
        contest = test.contest(panel, always(label))
        return contest.winning_rate(epsilon), float(contest.advantage.mean())

    best = max(tried, key=scores)
    beaten = test.is_nearer(panel, said, always(best))
    return Constant(panel.labels.names[best], *scores(best), beaten)
