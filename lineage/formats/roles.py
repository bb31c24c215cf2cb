"""Which of a file's columns is the id, a text, a label, and so on.

Options decide first, then what the store already knows, then the usual names.
"""

import difflib
from dataclasses import dataclass, field

from lineage.errors import InputError, UsageError, quoted
from lineage.formats import tool_roles
from lineage.formats import usual_names as usual
from lineage.formats.claims import Claims
from lineage.formats.known import Known
from lineage.formats.options import ReadOptions
from lineage.formats.table import Table
from lineage.model.columns import Column, Role, column_key

__all__ = ["Known", "Roles", "assign_roles"]


@dataclass
class Roles:
    """Keys are the file's. `columns` gives the store column that each fills, in file order.

    `details` maps annotator, guideline, reason and time to their columns. `vote_columns` each
    hold one annotator's votes. `has_tool_ids` if `id` is only a tool's number for the row.
    """

    id: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    vote_columns: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    has_tool_ids: bool = False
    of_tool: bool = False

    def keys(self, role: Role) -> list[str]:
        return [key for key, column in self.columns.items() if column.role == role]

    def remembered(self) -> dict[str, tuple[str, ...]]:
        """What `Known.column_names` should say about this file from now on."""
        renamed = {
            f"{column.role}:{column.key}": (key,)
            for key, column in self.columns.items()
            if key != column.key and column.role != "attribute" and key not in self.vote_columns
        }
        details = {detail: (key,) for detail, key in self.details.items() if not self.of_tool}
        groups = {"id": () if self.has_tool_ids else self.id, "vote_columns": self.vote_columns}
        return renamed | details | {role: tuple(keys) for role, keys in groups.items() if keys}


def assign_roles(table: Table, options: ReadOptions, known: Known, of_votes: bool = False) -> Roles:
    """`of_votes` says that the labels are votes or adjudications, whatever columns the file has."""
    claims, task = Claims(table, known), options.get("task")
    roles = Roles(ignored=claims.given(options.get("ignore")), of_tool=table.layout is not None)
    attributes = claims.given(options.get("attribute"))
    roles.id = claims.given(options.get("id"))
    texts, labels = claims.given(options.get("text")), claims.given(options.get("label"))
    roles.vote_columns = claims.given(options.get("vote_columns"))
    details = {
        "annotator": options.get("annotator_column"),
        "guideline": options.get("guideline_column"),
        "reason": options.get("reason_column"),
        "time": options.get("time_column"),
    }
    roles.details = {role: key for role, name in details.items() for key in claims.given(name)}
    if task and len(labels) > 1:
        raise UsageError("--task names the task of one label column, and there are several")

    claims.place(texts, "text")
    claims.match_known("text", by_earlier_names=not texts)
    if table.layout is None:
        if not texts:
            claims.place(_other_halves(claims), "text")
        _assign_plain(claims, roles, labels, task, of_votes)
    else:
        tool_roles.assign(claims, roles, table.layout, labels, task)
    claims.place_attributes([*attributes, *claims.free])
    roles.columns = {key: claims.placed[key] for key in table.columns if key in claims.placed}
    return roles


def _assign_plain(
    claims: Claims, roles: Roles, labels: list[str], task: str | None, of_votes: bool
) -> None:
    known = claims.known
    if task and not labels and not roles.vote_columns:
        labels = claims.take([column_key(task)]) or claims.remembered(f"label:{column_key(task)}")
        labels = labels or claims.take([k for k in usual.SURE_LABELS if k in claims.free][:1])
    if task:
        claims.placed |= dict.fromkeys(labels, known.column(task, "label"))
    else:
        claims.place(labels, "label")
    claims.match_known("label", by_earlier_names=not labels)
    if not roles.vote_columns:
        voters = {key for keys in known.column_names.get("vote_columns", ()) for key in keys}
        found = claims.take(claims.unknown(key for key in claims.free if key in voters))
        # Beside someone's own labels or decisions, these only show the votes.
        only_shown = claims.has("label") and (of_votes or bool(labels))
        (roles.ignored if only_shown else roles.vote_columns).extend(found)

    for detail in ("annotator", "guideline", "reason", "time"):
        of_votes = of_votes or "annotator" in roles.details or bool(roles.vote_columns)
        names = usual.VOTE_TIMES if detail == "time" and of_votes else usual.DETAILS[detail]
        if detail not in roles.details:
            keys = claims.remembered(detail) or claims.take(claims.unknown(names)[:1])
            if keys:
                roles.details[detail] = keys[0]
    roles.id = roles.id or _id(claims, roles, of_votes)
    if not claims.has("text"):
        claims.place(_texts(claims), "text")
    if voters_given := roles.vote_columns:
        voted = known.column(task, "label") if task else claims.lone(voters_given[0], "label")
        claims.placed |= dict.fromkeys(voters_given, voted)
    elif not claims.has("label"):
        tiers = usual.LABELS[:2] if known.with_role("label") else usual.LABELS
        keys = claims.usual(tiers, "label")
        claims.placed |= {
            key: known.column(task, "label") if task else claims.lone(key, "label") for key in keys
        }
    if of_votes:
        roles.ignored += claims.take(claims.unknown(k for k in claims.free if k in usual.VOTE_OWN))
    if not claims.has("label"):
        _refuse_misspelt_task(claims)


def _id(claims: Claims, roles: Roles, of_votes: bool) -> list[str]:
    if exported := claims.take(claims.unknown([usual.EXPORTED_ID])):
        roles.ignored += claims.take(["id"])
        return exported
    if "id" in claims.free and not claims.known.set_aside("id"):
        return claims.take(["id"])
    tiers = (*usual.IDS, usual.VOTE_IDS) if of_votes else usual.IDS
    return claims.remembered("id") or claims.usual(tiers, "id")


def _texts(claims: Claims) -> list[str]:
    if claims.known.with_role("text"):
        return claims.usual(usual.TEXTS[:2], "text")
    pair = next((pair for pair in usual.PAIRS if len(claims.unknown(pair)) == 2), None)
    return claims.take(pair) if pair else claims.usual(usual.TEXTS, "text")


def _other_halves(claims: Claims) -> list[str]:
    """A new `text_b` beside the store's `text_a` is its pair, and no attribute."""
    placed = {key for key, column in claims.placed.items() if column.role == "text"}
    pairs = (pair for pair in usual.PAIRS if placed and placed < set(pair))
    return claims.take(claims.unknown(key for pair in pairs for key in pair)[:1])


def _refuse_misspelt_task(claims: Claims) -> None:
    tasks = [column.key for column in claims.known.with_role("label")] or ["label"]
    for key in claims.unknown(claims.free):
        if near := difflib.get_close_matches(key, tasks, n=1, cutoff=0.75):
            raise InputError(
                f"{claims.table.name} has no column {quoted(near[0])}, "
                f"but has {quoted(claims.table.columns[key])}",
                "Name it with --label if it holds the labels, or with --attribute if not.",
            )
