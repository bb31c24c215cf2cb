"""The label and commit rules of docs/labels.md on plain dicts, one row at a time.

It shares no code with the package, and is the oracle of the property tests.
"""

import copy
from collections import Counter
from dataclasses import dataclass, field

from xxhash import xxh3_128_hexdigest

ABSTAIN = "unsure"
MODELS = {"bot"}


def fields(cells):
    def one(text):
        return f"{len(text.encode())}:{text}"

    return "".join(one(k) + one(v.replace("\r\n", "\n")) for k, v in sorted(cells.items()) if v)


def digest(text):
    return xxh3_128_hexdigest(text.encode())


def row_hash(texts, attributes, labels):
    content = digest("T" + fields(texts))
    if fields(attributes):
        content = digest("A" + content + fields(attributes))
    return digest("R" + content + fields(labels))


def dataset_hash(rows):
    """`rows` maps each id to its texts, attributes and labels."""
    terms = (digest(f"I{len(id.encode())}:{id}{row_hash(*row)}") for id, row in rows.items())
    return f"{sum(int(term, 16) for term in terms) % 2**128:032x}"


@dataclass(eq=False)
class Event:
    depth: int
    kind: str
    label: str | None
    text: str | None
    annotator: str = "lead"
    guideline: str | None = None
    time: int | None = None
    snapshot: bool = False
    old_text: bool = False

    @property
    def when(self):
        """Stated times are all in the past, before any commit's."""
        return (0, self.time) if self.time is not None else (1, self.depth)


def latest_of_each(votes):
    return list({vote.annotator: vote for vote in sorted(votes, key=lambda v: v.when)}.values())


def resolve(events, guidelines):
    """(label, status, the text last labelled, the number of counted votes, of agreeing ones)."""
    last_set, decision, votes, since_decision, newest = None, None, [], [], None
    for event in events:
        if event.label == ABSTAIN and event.kind != "vote" and not event.snapshot:
            continue
        since_decision.append(event)
        if event.kind == "set":
            last_set, votes = event, []
            decision = None if event.snapshot else decision
        elif event.kind == "adjudication":
            decision, since_decision = event, []
        else:
            votes.append(event)
    by_time = sorted(votes, key=lambda vote: vote.when)
    for n, vote in enumerate(by_time):
        if any(v.annotator == vote.annotator and v.label == ABSTAIN for v in by_time[n:]):
            votes.remove(vote)
    set_label = last_set.label if last_set and last_set.label != ABSTAIN else None
    if set_label or decision or any(vote.annotator not in MODELS for vote in votes):
        votes = [vote for vote in votes if vote.annotator not in MODELS]
    standing = [e for e in events if e is last_set or e is decision or e in votes]
    if not standing:
        return None, "unlabelled", None, 0, 0
    newest = ([e for e in standing if not e.old_text] or standing)[-1].text
    votes = [vote for vote in votes if vote.text in (newest, None)]
    if decision:
        others = [e for e in (last_set, *latest_of_each(votes)) if e in since_decision]
        contested = any(e.label not in (decision.label, None) for e in others)
        return decision.label, "contested" if contested else "adjudicated", newest, 0, 0
    if not votes:
        return set_label, "set" if set_label else "unlabelled", newest, 0, 0
    named = [vote.guideline for vote in votes if vote.guideline]
    current = max(named, key=guidelines.index, default=None)
    votes = latest_of_each([vote for vote in votes if vote.guideline in (current, None)])
    tally = Counter(vote.label for vote in votes)
    leaders = {label for label, n in tally.items() if n == max(tally.values())}
    status = "voted" if len(leaders) == 1 else "tied"
    if status == "tied":
        leaders &= {v.label for v in votes if v.depth == max(v.depth for v in votes)}
    label = leaders.pop() if len(leaders) == 1 else None
    return label, status, newest, len(votes), tally[label]


@dataclass
class State:
    """`rows` maps ids to {"text", "note"}; `events` maps ids to the live ones."""

    rows: dict = field(default_factory=dict)
    events: dict = field(default_factory=dict)
    guidelines: list = field(default_factory=list)

    def copy(self):
        events = {id: list(each) for id, each in self.events.items()}
        return State(copy.deepcopy(self.rows), events, list(self.guidelines))

    def status(self, id):
        label, status, text, _, _ = resolve(self.events.get(id, []), self.guidelines)
        return label, status, bool(label and text and text != self.rows[id]["text"])

    def table(self):
        return {id: row | {"label": self.status(id)[0]} for id, row in self.rows.items()}

    def hash(self):
        return dataset_hash(
            {
                id: ({"text": row["text"]}, {"note": row["note"]}, {"label": row["label"]})
                for id, row in self.table().items()
            }
        )


class Model:
    def __init__(self):
        self.versions = [State()]

    def _publish(self, new):
        old = self.versions[-1]
        live = {id: each for id, each in new.events.items() if each}
        if new.rows == old.rows and live == {id: e for id, e in old.events.items() if e}:
            return False
        self.versions.append(new)
        return True

    def commit(self, lines, guideline=None, snapshot=False, adjudicate=False, confirm=False):
        """Whether these lines (dicts of id, text, note, label, annotator, time) make a version."""
        old, depth = self.versions[-1], len(self.versions)
        new = old.copy()
        if guideline and guideline not in new.guidelines:
            new.guidelines.append(guideline)
        used = False

        def clear(id):
            new.events.setdefault(id, []).append(Event(depth, "set", None, None, snapshot=True))

        for id in dict.fromkeys(line["id"] for line in lines):
            own = [line for line in lines if line["id"] == id]
            line, added = own[0], id not in old.rows
            held = {(e.annotator, e.label, e.time) for e in old.events.get(id, []) if e.time}
            said = {(v.get("annotator"), v["label"], v.get("time")) for v in own if v["label"]}
            had_votes = any(event.kind == "vote" for event in old.events.get(id, []))
            of_votes = adjudicate or "annotator" in line
            if added and of_votes and had_votes and said <= held and not snapshot:
                continue
            row = new.rows.setdefault(id, {"text": None, "note": None})
            keeps_text = of_votes and not added
            if snapshot or (line.get("text") and not keeps_text):
                row["text"] = line.get("text")
            if snapshot or line.get("note"):
                row["note"] = line.get("note")
            edited = not added and row["text"] != old.rows[id]["text"]
            label, status, stale = (None, "unlabelled", False) if added else old.status(id)
            history = list(new.events.setdefault(id, []))
            own = [each for each in own if each.get("label")]

            earlier = {state.rows[id]["text"] for state in self.versions if id in state.rows}
            late = of_votes and line.get("text") in earlier - {row["text"], None}
            about = {"text": line["text"] if late else row["text"], "old_text": late}

            if not own:
                if snapshot and label:
                    clear(id)
            elif "annotator" in line:
                votes = [
                    Event(
                        depth,
                        "vote",
                        v["label"],
                        annotator=v["annotator"],
                        guideline=guideline,
                        time=v.get("time"),
                        **about,
                    )
                    for v in own
                ]
                shown = edited or line.get("text") == row["text"]
                fresh = self._new_votes(
                    votes, [] if added and snapshot else history, shown, confirm or added
                )
                alone, together = (resolve(e, new.guidelines) for e in (votes, history + fresh))
                if snapshot and not added and (alone[0], alone[3:]) != (together[0], together[3:]):
                    clear(id)
                    fresh = votes
                new.events[id] += fresh
            else:
                kind = "adjudication" if adjudicate else "set"
                event = Event(
                    depth,
                    kind,
                    line["label"],
                    **about,
                    guideline=guideline,
                    snapshot=snapshot and not adjudicate,
                )
                settled = status == "adjudicated" if adjudicate else status != "tied"
                same = (
                    event.label == label and settled and not stale and not (edited and adjudicate)
                )
                last = [(e.kind, e.label, e.text) for e in history if e.depth == history[-1].depth]
                may_repeat = status in ("tied", "contested") or event.label == ABSTAIN or late
                repeats = may_repeat and last == [(kind, event.label, event.text)]
                repeats = repeats and not (event.snapshot and label)
                if confirm or not (same or repeats):
                    new.events[id].append(event)
            used |= new.events[id] != history or row != old.rows.get(id)

        for id in set(old.rows) - {line["id"] for line in lines} if snapshot else ():
            used = True
            del new.rows[id]
            if old.status(id)[1] != "unlabelled":
                clear(id)
        return used and self._publish(new)

    @staticmethod
    def _new_votes(votes, history, shown, confirm):
        stored = [event for event in history if event.kind == "vote"]
        if votes[0].time is not None:
            seen = {(v.annotator, v.label, v.time) for v in stored}
            last = {(v.annotator, v.label, v.time): v for v in votes}
            return [
                v
                for v in votes
                if v in last.values() and (v.annotator, v.label, v.time) not in seen
            ]
        latest = {vote.annotator: vote for vote in latest_of_each(stored)}

        def is_news(vote):
            old = latest.get(vote.annotator)
            return old is None or old.label != vote.label or (shown and old.text != vote.text)

        return votes if confirm or any(map(is_news, latest_of_each(votes))) else []

    def revert_to(self, depth):
        return self._publish(self.versions[depth].copy())

    def changes(self, start, end):
        """{(id, change, column, old, new)} between two versions."""
        old, new = self.versions[start].table(), self.versions[end].table()
        found = {(id, "added", None, None, new[id]["label"]) for id in new.keys() - old.keys()}
        found |= {(id, "removed", None, old[id]["label"], None) for id in old.keys() - new.keys()}
        names = {"label": "relabelled", "text": "text_edited", "note": "attributes_edited"}
        return found | {
            (id, change, column, old[id][column], new[id][column])
            for id in old.keys() & new.keys()
            for column, change in names.items()
            if old[id][column] != new[id][column]
        }

    def reverted(self, start, end):
        """The rows whose label changed and came back, or that changed only to end as they were."""
        low, high = sorted((start, end))
        tables = [version.table() for version in self.versions[low : high + 1]]
        found = set()
        for id in {id for table in tables for id in table}:
            rows = [table.get(id) for table in tables]
            labels = [row and row["label"] for row in rows]
            if (rows[0] == rows[-1] and any(row != rows[0] for row in rows)) or (
                rows[0] and rows[-1] and labels[0] == labels[-1] and len(set(labels)) > 1
            ):
                found.add(id)
        return found
