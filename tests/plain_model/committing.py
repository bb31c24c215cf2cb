"""What a commit does, as docs/committing.md and docs/editing.md state it."""

from dataclasses import dataclass, field

from tests.plain_model.labels import ABSTAIN, Event, withdrawn
from tests.plain_model.versions import CELLS, Version


@dataclass
class Committing:
    """Fills in `new`. A line is a dict of id and any of text, note, label, annotator and time.

    `origin` is the base that a workbook carries, and `blank` says that it showed no labels.
    """

    new: Version
    guideline: str | None = None
    annotator_kind: str | None = None
    snapshot: bool = False
    adjudicate: bool = False
    confirm: bool = False
    update_text: bool = False
    base: Version | None = None
    origin: Version | None = None
    blank: bool = False
    prefer: str | None = None
    conflicts: set = field(default_factory=set)
    rechecks: list = field(default_factory=list)

    def run(self, lines):
        new, old = self.new, self.new.before
        self.stated, self.base = bool(self.base), self.base or self.origin
        known = list(new.rules.guidelines)
        new.rules.guidelines += {self.guideline} - {None, *known}
        if self.annotator_kind:
            new.kinds = {line["annotator"]: self.annotator_kind for line in lines if line["label"]}
        by_id = {line["id"]: [x for x in lines if x["id"] == line["id"]] for line in lines}
        for id, own in by_id.items():
            if id in old.rows or not self._stays_removed(id, own):
                self._row(id, own)
        if self._is_copy_of_dataset(lines):
            new.own_events = [event for event in new.own_events if event not in self.rechecks]
        for id in old.rows.keys() - by_id.keys() if self.snapshot else ():
            del new.rows[id]
        if new.own_events or new.rows != old.rows:
            new.guideline = self.guideline
        else:
            new.rules.guidelines = known

    def _stays_removed(self, id, lines):
        """Neither an edited old export nor a late batch of votes undoes a removal."""
        if self.base and id in self.base.rows:
            return True
        removals = [v for v in self.new.before.line if id in v.before.rows and id not in v.rows]
        is_batch = self._of_votes(lines) and not (self.snapshot or self.update_text)
        return is_batch and removals and not removals[-1].undoes

    def _is_copy_of_dataset(self, lines):
        """Its stale labels were left alone, not rechecked. A round names a few rows."""
        if self.base or self.snapshot or self.confirm or not self.rechecks:
            return False
        stored = self.new.before.rows
        named = {line["id"] for line in lines} & stored.keys()
        untouched = len(named - {event.id for event in self.new.own_events})
        mostly = untouched and (untouched + len(self.rechecks)) * 2 > len(named)
        if len(named) > max(1, len(stored) / 2):
            return "text" in lines[0] or mostly
        return "text" in lines[0] and mostly and untouched >= 3

    def _wins(self, id, column, given, now, changed):
        """Whether an edited cell is applied."""
        if changed and given != now:
            self.conflicts.add((id, column))
            return self.prefer != "store"
        return True

    def _applies(self, id, column, given):
        if not (self.base and given):
            return bool(given) or self.snapshot
        shown, now = (v.rows.get(id, {}).get(column) for v in (self.base, self.new.before))
        return given != shown and self._wins(id, column, given, now, now != shown)

    def _label_applies(self, event):
        """Of a set or an adjudication in an edited export."""
        then, now = self.base.label(event.id), self.new.before.label(event.id)
        finals = ("adjudicated", "contested")
        if now.status == "contested":
            decided = now.label != then.label or then.status not in finals
        else:
            decided = now.status in ("set", "adjudicated") and now[:2] != then[:2]
        changed = decided or now.label != then.label
        if self.blank or event.label != then.label:
            overrules = changed if event.kind == "set" else decided
            return self._wins(event.id, "label", event.label, now.label, overrules)
        agrees = self.confirm or (event.kind == "adjudication" and not self.stated)
        return agrees and not changed and (now.status != "contested" or then.status == "contested")

    def _of_votes(self, lines):
        return self.adjudicate or "annotator" in lines[0]

    def _row(self, id, lines):
        new, old, line = self.new, self.new.before, lines[0]
        row = new.rows.setdefault(id, dict.fromkeys(CELLS))
        keeps_text = self._of_votes(lines) and id in old.rows and not self.update_text
        for column in CELLS:
            is_kept = column == "text" and keeps_text and not self.snapshot
            if not is_kept and self._applies(id, column, line.get(column)):
                row[column] = line.get(column)
        earlier = {each.rows[id]["text"] for each in old.made_of if id in each.rows}
        late = (keeps_text or bool(self.base)) and line.get("text") in earlier - {row["text"]}
        events = self._events(id, lines, text=line["text"] if late else row["text"], old_text=late)
        if not events:
            if self.snapshot and old.label(id).label:
                new.clear(id)
        elif "annotator" in line:
            self._votes(id, events, shown=line.get("text") == row["text"])
        elif self.base and not self._label_applies(events[0]):
            pass
        elif self.confirm or id not in old.rows or self._is_new_decision(events[0]):
            new.own_events += events
            if events[0].kind == "set" and events[0].label == old.label(id).label:
                self.rechecks += events

    def _events(self, id, lines, **about):
        kind = "vote" if "annotator" in lines[0] else "adjudication" if self.adjudicate else "set"
        kinds = self.new.stated_kinds()
        return [
            Event(
                self.new,
                id,
                kind,
                line["label"],
                annotator=line.get("annotator", "lead"),
                by_person=kinds.get(line.get("annotator"), "person") == "person",
                guideline=self.guideline,
                time=line.get("time"),
                snapshot=self.snapshot and kind == "set",
                **about,
            )
            for line in lines
            if line["label"]
        ]

    def _is_new_decision(self, event):
        old, id = self.new.before, event.id
        label, status, stale = old.status(id)
        if self.adjudicate:
            edited = self.new.rows[id]["text"] != old.rows[id]["text"]
            settled = status == "adjudicated" and not stale and not edited
        else:
            settled = status != "tied" and (not stale or self._edited_by_this_file(id))
        # Some leave another label standing than they name, and are not recorded twice running.
        history = old.live(id)
        last = [(e.kind, e.label, e.text) for e in history if e.version is history[-1].version]
        may_repeat = status in ("tied", "contested") or event.label == ABSTAIN or event.old_text
        repeats = may_repeat and last == [(event.kind, event.label, event.text)]
        return not (
            (event.label == label and settled) or (repeats and not (event.snapshot and label))
        )

    def _edited_by_this_file(self, id):
        both = [v for v in self.new.before.line if id in v.rows and id in v.before.rows]
        edits = [v for v in both if v.rows[id]["text"] != v.before.rows[id]["text"]]
        return bool(edits) and edits[-1].source == self.new.source

    def _votes(self, id, votes, shown):
        new, old, rules = self.new, self.new.before, self.new.rules
        added, history = id not in old.rows, old.live(id)
        gone = {rules.same(vote) for vote in withdrawn(old.events(id))}
        votes = [v for v in votes if rules.same(v) not in gone or (self.confirm and not v.time)]
        if self.base:
            votes = [vote for vote in votes if not self._was_changed_since_base(vote, history)]
        if not votes:
            return
        stored = [] if added and self.snapshot else [e for e in history if e.kind == "vote"]
        latest = {rules.voter(vote): vote for vote in rules.latest_of_each(stored)}

        def differs(vote):
            was = latest.get(rules.voter(vote))
            if was is None or (was.label, was.by_person) != (vote.label, vote.by_person):
                return True
            return shown and was.text != vote.text

        if votes[0].time:
            last = {rules.same(vote): vote for vote in votes}
            held = {rules.same(vote) for vote in stored}
            fresh = [v for v in votes if v in last.values() and rules.same(v) not in held]
        else:
            changed = {rules.voter(v) for v in rules.latest_of_each(votes) if differs(v)}
            decisions = [e for e in history if e.kind in ("set", "adjudication")]

            def is_cast_again(vote):
                """Beside a new vote, unless a decision or another text has come since."""
                was = latest[rules.voter(vote)]
                later = history[history.index(was) :]
                decided = any(e in later and e.version is not was.version for e in decisions)
                return changed and not decided and was.text == vote.text

            fresh = [
                vote
                for vote in votes
                if self.confirm or added or rules.voter(vote) in changed or is_cast_again(vote)
            ]
        if (correction := _correction(history)) and not self.snapshot:
            unseen = self.base and correction not in self.base.made_of
            for vote in fresh:
                if (not self.confirm) if vote.time else unseen:
                    vote.predates = correction
        alone, together = rules.resolve(votes), rules.resolve(history + fresh)
        same = (alone.label, alone.votes, alone.agreeing) == (together.label, *together[3:5])
        if self.snapshot and not added and not same:
            new.clear(id)
            fresh = votes
        new.own_events += fresh

    def _was_changed_since_base(self, vote, history):
        rules = self.new.rules
        own = [e for e in history if e.kind == "vote" and rules.voter(e) == rules.voter(vote)]
        seen = [e for e in own if e.version in self.base.made_of]
        then = [e.label for e in rules.latest_of_each(seen)]
        return not vote.time and len(seen) < len(own) and then == [vote.label]


def _correction(history):
    """The version of a row's last set, if that went against an earlier label."""
    given = [e for e in history if e.kind in ("set", "vote")]
    last = next((e for e in reversed(given) if e.kind == "set"), None)
    earlier = {e.label for e in given[: given.index(last)]} if last and last.label else set()
    return last.version if earlier - {None, last and last.label} else None
