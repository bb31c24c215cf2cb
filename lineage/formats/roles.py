"""Which of a file's columns is the id, a text, a label, and so on.

Options decide first, then what the store already knows, then the usual names.
"""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lineage.errors import InputError, UsageError, listed, quoted
from lineage.formats import usual_names as usual
from lineage.formats.options import ReadOptions, names
from lineage.formats.table import Table
from lineage.model.columns import Column, Role, column_key

_DETAIL_OPTIONS = {
    "annotator": "annotator_column",
    "guideline": "guideline_column",
    "reason": "reason_column",
    "time": "time_column",
}


@dataclass(frozen=True)
class Known:
    """A store's columns, with its declared tasks, and the file columns that filled them before."""

    columns: Sequence[Column] = ()
    column_names: Mapping[str, Sequence[tuple[str, ...]]] = field(default_factory=dict)

    def with_role(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def named(self, key: str) -> Column | None:
        return next((column for column in self.columns if column.key == key), None)


@dataclass
class Roles:
    """Keys are the file's. `columns` gives the store column that each fills, in file order.

    `details` maps annotator, guideline, reason and time to their columns. `vote_columns` each
    hold one annotator's votes on `vote_task`.
    """

    id: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    vote_columns: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    def keys(self, role: Role) -> list[str]:
        return [key for key, column in self.columns.items() if column.role == role]

    def remembered(self) -> dict[str, tuple[str, ...]]:
        """What `Known.column_names` should say about this file from now on."""
        renamed = {
            f"{column.role}:{column.key}": (key,)
            for key, column in self.columns.items()
            if key != column.key and column.role != "attribute" and key not in self.vote_columns
        }
        details = {detail: (key,) for detail, key in self.details.items()}
        groups = {"id": tuple(self.id), "vote_columns": tuple(self.vote_columns)}
        return renamed | details | {role: keys for role, keys in groups.items() if keys}


def assign_roles(table: Table, options: ReadOptions, known: Known, of_votes: bool = False) -> Roles:
    """`of_votes` says that the labels are votes or adjudications, whatever columns the file has."""
    return _Assignment(table, options, known).run(of_votes)


class _Assignment:
    def __init__(self, table: Table, options: ReadOptions, known: Known) -> None:
        self.table, self.options, self.known = table, options, known
        self.free = dict(table.columns)
        self.roles = Roles()

    def run(self, of_votes: bool) -> Roles:
        roles, options = self.roles, self.options
        roles.ignored = self._given("ignore")
        attributes = self._given("attribute")
        roles.id = self._given("id")
        texts, labels = self._given("text"), self._given("label")
        roles.vote_columns = self._given("vote_columns")
        for detail, option in _DETAIL_OPTIONS.items():
            for key in self._given(option):
                roles.details[detail] = key
        self._place(texts, "text")
        if not labels and not roles.vote_columns and (task := options.get("task")):
            labels = self._take(self.free.keys() & {column_key(task)})
            labels = labels or self._remembered(f"label:{column_key(task)}")
            labels = labels or self._take([k for k in usual.SURE_LABELS if k in self.free][:1])
        self._place(labels, "label")
        self._find_known(skip_texts=bool(texts), skip_labels=bool(labels))

        for detail in ("annotator", "guideline", "reason"):
            self._find_detail(detail, usual.DETAILS[detail])
        if not (roles.vote_columns or roles.keys("label")):
            roles.vote_columns = self._remembered("vote_columns")
        of_votes = of_votes or "annotator" in roles.details or bool(roles.vote_columns)
        self._find_detail("time", usual.VOTE_TIMES if of_votes else usual.DETAILS["time"])
        if not roles.id:
            roles.id = self._find_id(of_votes)
        if not roles.keys("text"):
            self._place(self._usual_texts(), "text")
        if roles.vote_columns:
            voted = self._lone(options.get("task") or "label", "label", roles.vote_columns[0])
            roles.columns |= dict.fromkeys(roles.vote_columns, voted)
        elif not roles.keys("label"):
            tiers = usual.LABELS[:2] if self.known.with_role("label") else usual.LABELS
            self._place(self._usual(tiers, "label"), "label")

        if of_votes:
            roles.ignored += self._take(
                [key for key in self.free if key in usual.VOTE_OWN and not self.known.named(key)]
            )
        self._refuse_misspelt_task()
        for key in [*attributes, *self.free]:
            self._place_attribute(key)
        roles.columns = {k: roles.columns[k] for k in self.table.columns if k in roles.columns}
        return roles

    def _given(self, option: str) -> list[str]:
        value = self.options.get(option)
        assert value is None or isinstance(value, str | Sequence)
        keys = []
        for name in names(value):
            key = column_key(name)
            if key not in self.table.columns:
                raise InputError(
                    f"{self.table.name} has no column {quoted(name)}",
                    f"Its columns are {self._all_names()}.",
                )
            if key not in self.free:
                raise UsageError(f"the column {quoted(name)} is given two roles")
            keys += self._take([key])
        return keys

    def _take(self, keys: Iterable[str]) -> list[str]:
        keys = list(keys)
        for key in keys:
            del self.free[key]
        return keys

    def _remembered(self, target: str) -> list[str]:
        options = self.known.column_names.get(target, ())
        return self._take(next((keys for keys in options if set(keys) <= set(self.free)), ()))

    def _find_known(self, skip_texts: bool, skip_labels: bool) -> None:
        """Match the store's columns, by their own names or those they were last read from."""
        filled = {column.key for column in self.roles.columns.values()}
        for column in self.known.columns:
            if column.role == "attribute" or column.key in filled:
                continue
            # Once a file's own `label` was set aside for another column, that holds from then on.
            set_aside = self.known.named(f"file_{column.key}") is not None
            own = column.key in self.free
            skip = skip_texts if column.role == "text" else skip_labels
            keys = []
            if not skip and (set_aside or not own):
                keys = self._remembered(f"{column.role}:{column.key}")
            if not keys and own:
                keys = self._take([column.key])
            self.roles.columns |= dict.fromkeys(keys, column)

    def _find_detail(self, detail: str, usual_names: Sequence[str]) -> None:
        if detail not in self.roles.details:
            keys = self._remembered(detail) or self._take(self._unknown(usual_names)[:1])
            for key in keys:
                self.roles.details[detail] = key

    def _find_id(self, of_votes: bool) -> list[str]:
        if "id" in self.free and self.known.named("file_id") is None:
            return self._take(["id"])
        tiers = (*usual.IDS, usual.VOTE_IDS) if of_votes else usual.IDS
        return self._remembered("id") or self._usual(tiers, "id")

    def _usual_texts(self) -> list[str]:
        if self.known.with_role("text"):
            return self._usual(usual.TEXTS[:2], "text")
        pair = next((pair for pair in usual.PAIRS if len(self._unknown(pair)) == 2), None)
        return self._take(pair) if pair else self._usual(usual.TEXTS, "text")

    def _usual(self, tiers: Sequence[Sequence[str]], what: str) -> list[str]:
        found = next(filter(None, map(self._unknown, tiers)), [])
        if len(found) > 1:
            raise InputError(
                f"{self.table.name} has more than one column that may be the {what}: "
                f"{listed(self.table.columns[key] for key in found)}",
                f"Say which with --{what}.",
            )
        return self._take(found)

    def _unknown(self, keys: Sequence[str]) -> list[str]:
        return [key for key in keys if key in self.free and self.known.named(key) is None]

    def _place(self, keys: list[str], role: Role) -> None:
        task = self.options.get("task") if role == "label" else None
        if task and len(keys) > 1:
            raise UsageError("--task names the task of one label column, and there are several")
        for key in keys:
            name = self.table.columns[key] or key
            if task:
                self.roles.columns[key] = self._column(task, role)
            elif len(keys) > 1 or self._stays_apart(key, role):
                self.roles.columns[key] = self._column(name, role)
            else:
                self.roles.columns[key] = self._lone(role, role, key)

    def _stays_apart(self, key: str, role: Role) -> bool:
        """Whether a lone column keeps its name: the store knows it, or another in this file."""
        same_role = [column.key for column in self.known.with_role(role)]
        joins = any(other in self.free for other in same_role)
        return key in same_role or (joins and self.known.named(f"file_{role}") is None)

    def _lone(self, name: str, role: Role, key: str) -> Column:
        same_role = self.known.with_role(role)
        if name != role or not same_role or any(column.key == role for column in same_role):
            return self._column(name, role)
        if len(same_role) == 1:
            return same_role[0]
        raise InputError(
            f"{self.table.name}: the column {quoted(self.table.columns[key])} may be any of "
            f"the store's {listed(column.name for column in same_role)}",
            "Say which with --task." if role == "label" else "Name it as the store does.",
        )

    def _column(self, name: str, role: Role) -> Column:
        if column_key(name) == "id":
            raise UsageError(f"a {role} column cannot be named {quoted(name)}")
        known = self.known.named(column_key(name))
        return known if known is not None and known.role == role else Column(name, role)

    def _place_attribute(self, key: str) -> None:
        name = self.table.columns[key] or key
        taken = {"id", *(column.key for column in self.roles.columns.values())}
        taken |= self.free.keys() - {key}
        while column_key(name) in taken:
            name = f"file_{name}"
        self.roles.columns[key] = self._column(name, "attribute")

    def _refuse_misspelt_task(self) -> None:
        if self.roles.keys("label"):
            return
        tasks = [column.key for column in self.known.with_role("label")] or ["label"]
        for key in self._unknown(list(self.free)):
            if near := difflib.get_close_matches(key, tasks, n=1, cutoff=0.75):
                name = self.table.columns[key]
                raise InputError(
                    f"{self.table.name} has no column {quoted(near[0])}, but has {quoted(name)}",
                    "Name it with --label if it holds the labels, or with --attribute if not.",
                )

    def _all_names(self) -> str:
        return listed(self.table.columns.values(), most=20)
