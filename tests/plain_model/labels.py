"""Which label a row has, as docs/labels.md states it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

ABSTAIN = "unsure"
DECISIONS = ("set", "adjudication", "consensus")


@dataclass(eq=False)
class Event:
    """One of the kinds `retract`, `withdraw` and `restore` is a mark on its `target`.

    A vote `predates` the version of a set that its annotator could not have seen. A merge
    says so with a mark.
    """

    version: object
    id: str
    kind: str
    label: str | None = None
    text: str | None = None
    annotator: str = "lead"
    by_person: bool = True
    guideline: str | None = None
    time: int | None = None
    snapshot: bool = False
    old_text: bool = False
    basis: list | None = None
    target: "Event | None" = None
    predates: object = None

    @property
    def when(self):
        """Stated times are all in the past, before any commit's."""
        return (0, self.time) if self.time is not None else (1, self.version.clock)


class Label(NamedTuple):
    """`text` is the one last labelled. `credited` are the annotators whose votes gave it."""

    label: str | None = None
    status: str = "unlabelled"
    text: str | None = None
    votes: int = 0
    agreeing: int = 0
    credited: frozenset = frozenset()


def last_marks(events):
    return {mark.target: mark for mark in events if mark.target}


def live(events):
    off = {event for event, mark in last_marks(events).items() if mark.kind != "restore"}
    return [event for event in events if not event.target and event not in off]


def withdrawn(events):
    return [event for event, mark in last_marks(events).items() if mark.kind == "withdraw"]


def basis_of(votes):
    return sorted((vote.annotator, vote.label) for vote in votes)


def commonest(labels):
    """The label and status that votes on classes give. The next three do the same."""
    tally = Counter(labels)
    leaders = [label for label, n in tally.items() if n == max(tally.values())]
    return (leaders[0], "voted") if len(leaders) == 1 else (None, "tied")


def median(labels, scale):
    ranked = sorted(labels, key=scale.index)
    low, high = ranked[(len(ranked) - 1) // 2], ranked[len(ranked) // 2]
    return (low, "voted") if low == high else (None, "tied")


def by_part(labels):
    """Each label is a frozenset, of classes or of spans."""
    support = Counter(part for label in labels for part in label)
    kept = frozenset(part for part, n in support.items() if 2 * n > len(labels))
    is_level = any(2 * n == len(labels) for n in support.values())
    if not kept and (is_level or commonest(labels)[0] != kept):
        return None, "tied"
    return kept, "tied" if is_level else "voted"


def mean_rank(labels):
    """Each label is a tuple of places, and each place a string of level items."""
    items = sorted({item for label in labels for item in "".join(label)})

    def rank(item, label):
        left_out = "".join(each for each in items if each not in "".join(label))
        own = next(place for place in (*label, left_out) if item in place)
        return "".join((*label, left_out)).index(own) + (len(own) + 1) / 2

    level = {}
    for item in items:
        ranks = tuple(rank(item, label) for label in labels)
        level[ranks] = level.get(ranks, "") + item
    if len(set(map(sum, level))) < len(level):
        return None, "tied"
    return tuple(level[ranks] for ranks in sorted(level, key=sum)), "voted"


@dataclass
class Rules:
    """`guidelines` are oldest first. `unseen` pairs votes with what marks say they predate."""

    guidelines: list
    aliases: dict
    unseen: set = field(default_factory=set)
    count: Callable = commonest

    def voter(self, vote):
        return self.aliases.get(vote.annotator, vote.annotator)

    def same(self, vote):
        """What two copies of one vote have in common."""
        return vote.id, self.voter(vote), vote.label, vote.time

    def latest_of_each(self, votes):
        return list({self.voter(v): v for v in sorted(votes, key=lambda v: v.when)}.values())

    def resolve(self, events):
        """The `Label` that one row's live events give it."""
        last_set, decision, votes, text = self._standing(events)
        if decision:
            later = events[events.index(decision) :]
            others = [e for e in (last_set, *self.latest_of_each(votes)) if e in later]
            contested = any(e.label not in (decision.label, None, ABSTAIN) for e in others)
            return Label(decision.label, "contested" if contested else "adjudicated", text)
        if not votes:
            is_set = last_set and last_set.label not in (None, ABSTAIN)
            return Label(last_set.label, "set", text) if is_set else Label()
        votes = self.counted(events)
        tally = Counter(vote.label for vote in votes)
        for event in reversed(events[events.index(last_set) if last_set else 0 :]):
            if event.basis == basis_of(votes):
                return Label(event.label, "consensus", text, len(votes), tally[event.label])
        label, status = self.count([vote.label for vote in votes])
        credited = [vote for vote in votes if vote.label == label] or votes
        if (label, status) != commonest([vote.label for vote in votes]):
            credited = votes
        names = frozenset(vote.annotator for vote in credited)
        return Label(label, status, text, len(votes), tally[label], names)

    def counted(self, events):
        votes = self._standing(events)[2]
        named = [vote.guideline for vote in votes if vote.guideline]
        current = max(named, key=self.guidelines.index, default=None)
        return self.latest_of_each([vote for vote in votes if vote.guideline in (current, None)])

    def _standing(self, events):
        """The last set, the adjudication and the votes that nothing replaced, and their text."""
        last_set, decision, votes = None, None, []
        for event in events:
            if event.kind == "vote":
                votes.append(event)
            elif event.label == ABSTAIN and not event.snapshot:
                continue
            elif event.kind == "set":
                last_set, votes = event, []
                decision = None if event.snapshot else decision
            elif event.kind == "adjudication":
                decision = event
        if made_in := last_set and last_set.version:
            votes = [
                v for v in votes if v.predates is not made_in and (v, made_in) not in self.unseen
            ]
        by_time = sorted(votes, key=lambda vote: vote.when)
        for n, vote in enumerate(by_time):
            if any(self.voter(v) == self.voter(vote) and v.label == ABSTAIN for v in by_time[n:]):
                votes.remove(vote)
        is_set = last_set and last_set.label not in (None, ABSTAIN)
        if is_set or decision or any(vote.by_person for vote in votes):
            votes = [vote for vote in votes if vote.by_person]
        standing = [e for e in events if e in (last_set, decision, *votes)]
        if not standing:
            return None, None, [], None
        text = ([e for e in standing if not e.old_text] or standing)[-1].text
        return last_set, decision, [vote for vote in votes if vote.text == text], text
