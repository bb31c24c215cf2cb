"""What a merge does: the table in docs/teamwork.md."""

from dataclasses import dataclass, field

from tests.plain_model.labels import DECISIONS, last_marks, live, withdrawn
from tests.plain_model.versions import CELLS, Version, in_order

DISPUTED = object()


def start_of(ones, others, id):
    """The row as two sets of versions last shared it; of several starts, their own merge."""
    shared = ones & others
    newest = in_order(shared - {parent for version in shared for parent in version.parents})
    row, seen = newest[0].rows.get(id), newest[0].made_of
    for version in newest[1:]:
        row = _merged(start_of(seen, version.made_of, id), row, version.rows.get(id))
        seen = seen | version.made_of
    return row


def _merged(start, one, other):
    if one and other:
        return {c: _either((start or {}).get(c), one[c], other[c]) for c in CELLS}
    row = _either(start, one, other)
    return dict.fromkeys(CELLS, DISPUTED) if row is DISPUTED else row


def _either(start, one, other):
    """The side that changed."""
    if one == other:
        return one
    if start is DISPUTED or (isinstance(start, dict) and DISPUTED in start.values()):
        return DISPUTED
    return one if other == start else other if one == start else DISPUTED


@dataclass
class Merging:
    """Fills in `new`. `winner(id, column)` is the parent that wins a conflict."""

    new: Version
    winner: object
    conflicts: set = field(default_factory=set)

    def run(self, erased):
        new, (first, second) = self.new, self.new.parents
        new.rows, new.rules.guidelines = {}, self._guidelines()
        self._votes()
        self._reverted_votes()
        for id in (first.rows.keys() | second.rows.keys()) - erased:
            start = start_of(first.made_of, second.made_of, id)
            if id in first.rows and id in second.rows:
                new.rows[id] = {column: self._cell(id, column, start) for column in CELLS}
                if self._decided_apart(id):
                    self._follow(self._settled(id, "label"), id)
                self._late_labels(id)
                self._unseen_correction(id)
            elif id in (side := self._presence(id, start)).rows:
                new.rows[id] = dict(side.rows[id])
                self._follow(side, id)
        return self.conflicts

    @property
    def _pairs(self):
        return self.new.parents, self.new.parents[::-1]

    def _settled(self, id, column):
        self.conflicts.add((id, column))
        return self.winner(id, column)

    def _cell(self, id, column, start):
        value = _either((start or {}).get(column), *(p.rows[id][column] for p in self.new.parents))
        return self._settled(id, column).rows[id][column] if value is DISPUTED else value

    def _presence(self, id, start):
        """The side that says whether a row stays, where only one has it."""
        has, lacks = self._pairs[id not in self.new.before.rows]
        own = [event for event in has.live(id) if event.version not in lacks.made_of]
        if start is None:
            return has
        if has.rows[id] != start or any(event.kind in ("set", "adjudication") for event in own):
            return self._settled(id, None)
        return lacks

    def _decided_apart(self, id):
        labels = [parent.label(id) for parent in self.new.parents]
        statuses = {label.status for label in labels}
        overruled = "consensus" in statuses and statuses & {"adjudicated", "contested"}
        return (
            all(_has_decided(side, other, id) for side, other in self._pairs)
            and labels[0].label != labels[1].label
            and not (overruled or statuses & {"voted", "tied"})
        )

    def _follow(self, side, id):
        """The side's decisions stand as they do there, and everyone's votes stay."""
        wanted, standing = side.live(id), self.new.live(id)
        for event in self.new.events(id):
            if event.kind in DECISIONS and (event in wanted) != (event in standing):
                self.new.mark(event, "restore" if event in wanted else "retract")

    def _late_labels(self, id):
        """Those of a replaced text give way, where they would hide a label of the merged one."""
        new, text = self.new, self.new.rows[id]["text"]
        if text is None or len({parent.rows[id]["text"] for parent in new.parents}) == 1:
            return
        late = [
            event
            for _, other in self._pairs
            for event in new.live(id)
            if event.version not in other.made_of and event.text not in (text, None) and event.label
            if event.kind == "vote" or (event.kind, event.label) == ("set", other.label(id).label)
        ]
        rest = [event for event in new.live(id) if event not in late]
        if new.rules.resolve(new.live(id)).text != text == new.rules.resolve(rest).text:
            for event in late:
                new.mark(event, "retract")

    def _unseen_correction(self, id):
        """Votes do not replace the other side's set, unless their side set the label as well."""
        new, events = self.new, self.new.live(id)
        last = next((event for event in reversed(events) if event.kind == "set"), None)
        for setting, voting in self._pairs if last and last.label else ():
            own = [event for event in voting.live(id) if event.version not in setting.made_of]
            if last.version in voting.made_of or any(event.kind == "set" for event in own):
                continue
            for vote in events[events.index(last) :]:
                is_rival = vote.kind == "vote" and vote.text == last.text
                if is_rival and vote.version not in setting.made_of:
                    new.add(id, "restore", target=vote, predates=last.version)
                    new.rules.unseen.add((vote, last.version))

    def _votes(self):
        """A vote that either withdrew stays so, and one with a time that both have counts once."""
        new, same = self.new, self.new.rules.same
        for side, other in self._pairs:
            own = [event for event in side.events() if event.version not in other.made_of]
            gone = {same(vote) for vote in withdrawn(other.events())}
            again = [v for v in new.live() if v in own and v.kind == "vote" and same(v) in gone]
            marks = last_marks(side.events())
            still = {v for v in withdrawn(side.events()) if marks[v] in own}
            for vote in (*again, *(still - set(withdrawn(new.events())))):
                new.mark(vote, "withdraw")
        timed = [vote for vote in new.live() if vote.time]
        for side, other in self._pairs:
            theirs = {same(v) for v in other.events() if v.version not in side.made_of}
            for n, vote in enumerate(timed):
                repeated = same(vote) in theirs and same(vote) in map(same, timed[:n])
                if repeated and vote.version not in other.made_of:
                    new.mark(vote, "retract")

    def _reverted_votes(self):
        """A shared vote is live or not as on the side that changed that."""
        new, (first, second) = self.new, self.new.parents
        shared = [event for event in first.events() if event.version in second.made_of]
        was, now = live(shared), new.live()
        apart = (set(first.live()) ^ set(second.live())) - set(withdrawn(new.events()))
        for vote in shared:
            if vote.kind == "vote" and vote in apart and (vote in was) == (vote in now):
                new.mark(vote, "retract" if vote in was else "restore")

    def _guidelines(self):
        """Each side keeps its order. Between the sides, the one that was used first goes first."""
        used = {v.guideline: v.clock for v in sorted(self.new.made_of, key=lambda v: -v.clock)}
        sides, order = [list(parent.rules.guidelines) for parent in self.new.parents], []
        while any(sides):
            order.append(min(filter(None, sides), key=lambda names: used[names[0]]).pop(0))
        return list(dict.fromkeys(order))


def _has_decided(side, other, id):
    """Whether it made a decision that stands, or undid or redid one that the other has not."""
    own = [event for event in side.events(id) if event.version not in other.made_of]
    apart = set(side.live(id)) ^ set(other.live(id))
    return any(e.kind in DECISIONS and e in apart for e in (each.target or each for each in own))
