"""Which of a file's columns is the id, a text, a label, and so on.

Options decide first, then what the store already knows, then the usual names, and then the cells.
"""

import difflib
from itertools import chain

import polars as pl

from lineage.errors import InputError, UsageError, advice, quoted
from lineage.formats.columns import (
    gathering,
    likeness,
    nested_labels,
    shapes,
    soft_columns,
    tool_roles,
    vote_columns,
    vote_ids,
    written_answers,
)
from lineage.formats.columns.claims import Claims, is_numbered, key_of
from lineage.formats.columns.known import Known
from lineage.formats.columns.roles import Roles
from lineage.formats.options import ReadOptions
from lineage.formats.tables import usual_names
from lineage.formats.tables.table import Table
from lineage.model.columns import column_key


def assign_roles(table: Table, options: ReadOptions, known: Known, of_votes: bool = False) -> Roles:
    """`of_votes` says that the labels are votes or adjudications, whatever columns the file has."""
    claims, task = Claims(table, known), options.get("task")
    roles = Roles(ignored=claims.given(options.get("ignore")), of_tool=table.layout is not None)
    roles.id_prefix = claims.id_prefix = (options.get("id_prefix") or "").strip() or None
    roles.by_number = any(is_numbered(table, key) for key in table.columns)
    attributes = claims.given(options.get("attribute"))
    roles.id = claims.given(options.get("id"))
    texts, labels = claims.given(options.get("text")), claims.given(options.get("label"))
    roles.vote_columns = claims.given(options.get("vote_columns"))
    roles.gathered = gathering.given(claims, options)
    details = {
        "annotator": options.get("annotator_column"),
        "guideline": options.get("guideline_column"),
        "reason": options.get("reason_column"),
        "time": options.get("time_column"),
    }
    if roles.gathered and key_of(table, details["annotator"] or "") == roles.gathered.keys[0]:
        roles.details["annotator"] = roles.gathered.keys[0]  # the keys of its objects
        details["annotator"] = None
    roles.details |= {role: key for role, name in details.items() for key in claims.given(name)}
    if task and len(labels) > 1:
        raise UsageError("--task names the task of one label column, and there are several")

    texts = texts or claims.take([table.tagged_text])
    claims.place(texts, "text")
    claims.match_known("text", by_earlier_names=not texts)
    if table.layout is None:
        if not texts:
            claims.place(_other_halves(claims) + claims.take(shapes.late_texts(claims)), "text")
            if known.contents:
                likeness.refuse_rivals(claims, "text")
        roles.ignored += soft_columns.take(claims)
        labels = gathering.assign(claims, roles, labels, task, of_votes)
        named = set(roles.details)
        attributes += _assign_plain(claims, roles, labels, task, of_votes)
        if claims.is_for_training and not (of_votes or claims.has("label")):
            # With no label to be about, a `rater` or a `reason` is part of the record.
            attributes += [roles.details.pop(role) for role in set(roles.details) - named]
    else:
        tool_roles.assign(claims, roles, table.layout, labels, task)
    if claims.id_prefix and known.contents and (not roles.id or roles.has_tool_ids):
        raise InputError(
            f"{table.name} has no ids of its own to put {quoted(claims.id_prefix)} before",
            advice("Name their column with {--id}", ", or leave {--id-prefix} out."),
        )
    claims.place_attributes([*attributes, *claims.free])
    roles.columns = {key: claims.placed[key] for key in table.columns if key in claims.placed}
    return roles


def _assign_plain(
    claims: Claims, roles: Roles, labels: list[str], task: str | None, is_one_voice: bool
) -> list[str]:
    """Returns the columns that turned out to be attributes, whatever their names."""
    known, are_voters_given = claims.known, bool(roles.vote_columns)
    if task and not (labels or roles.vote_columns or roles.gathered):
        labels = claims.take([column_key(task)]) or claims.remembered(f"label:{column_key(task)}")
        labels = labels or claims.take(list(claims.table.taggings)[:1])
        labels = labels or claims.take([k for k in usual_names.SURE_LABELS if k in claims.free][:1])
    if task:
        claims.placed |= dict.fromkeys(labels, known.column(task, "label"))
    else:
        claims.place(labels, "label")
    claims.match_known("label", by_earlier_names=not labels)
    if tags := claims.take(claims.table.taggings):
        # A class of the whole sentence may stand beside them.
        labels = [*claims.take(claims.unknown(["label"])), *tags]
        claims.place(labels, "label")
    if known.contents and not labels:
        likeness.refuse_rivals(claims, "label")
    _detail(claims, roles, "annotator")
    if not (roles.vote_columns or roles.gathered):
        voters = {key for keys in known.column_names.get("vote_columns", ()) for key in keys}
        found = claims.take(claims.unknown(key for key in claims.free if key in voters))
        # Beside someone's own labels or decisions, these only show the votes.
        only_shown = claims.has("label") and (is_one_voice or bool(labels))
        (roles.ignored if only_shown else roles.vote_columns).extend(found)
    has_label = claims.has("label") or bool(claims.unknown(chain(*usual_names.LABELS[:3])))
    is_long = is_one_voice or "annotator" in roles.details
    if known.contents and has_label and not (is_long or roles.vote_columns or roles.gathered):
        roles.vote_columns += vote_columns.voters_beside_label(claims)
    may_be_wide = known.contents and (roles.vote_columns or not (has_label or is_long))
    may_have_more = may_be_wide and not are_voters_given
    if may_have_more and (named := vote_columns.named_voters(claims, roles.vote_columns)):
        roles.vote_columns += named
    if known.contents and roles.vote_columns and not is_one_voice:
        roles.published = vote_columns.published(claims, roles.vote_columns)
        claims.take([roles.published])
        roles.notes += [] if roles.published else vote_columns.outcome_notes(claims)

    of_votes = is_long or bool(roles.vote_columns)
    _detail(claims, roles, "guideline")
    _detail(claims, roles, "reason")
    roles.id = roles.id or _id(claims, roles, of_votes)
    if not claims.has("text") and (shape := shapes.shape_of(claims)):
        claims.place(claims.take(shape.texts), "text", keep_names=True)
        claims.is_for_training = shape.is_for_training
        roles.id = roles.id or claims.take(shape.id)
    if not (claims.has("label") or roles.vote_columns or task):
        claims.place(claims.take(shapes.label_of(claims)), "label", keep_names=True)
    may_be_labelled = claims.has("label") or claims.unknown(chain(*usual_names.LABELS[:3]))
    if not (may_be_labelled or roles.vote_columns):
        written_answers.place_answers(claims, task)
        written_answers.place_rankings(claims, task)
    if not claims.has("text"):
        written_answers.place_question(claims)
    if not claims.has("text"):
        _place_texts(claims, roles, of_votes)
    if not claims.has("text"):
        claims.place(claims.take(shapes.structured_text(claims)), "text")
    attributes = _times_of_rows(claims, roles) if of_votes else []
    _detail(claims, roles, "time", usual_names.VOTE_TIMES if of_votes else ())

    warning = None
    if may_be_wide:
        warning = vote_columns.warning_about_voters(claims, roles.vote_columns, are_voters_given)
    if voters_given := roles.vote_columns:
        voted = known.column(task, "label") if task else claims.lone(voters_given[0], "label")
        claims.placed |= dict.fromkeys(filter(None, [*voters_given, roles.published]), voted)
    elif known.contents and not (claims.has("label") or task or known.with_role("label")):
        attributes += nested_labels.set_aside(claims, roles)
        claims.place(nested_labels.spans(claims), "label")
    if not claims.has("label"):
        for key in likeness.label_column(claims, roles.id, of_votes, task):
            claims.placed[key] = known.column(task, "label") if task else claims.lone(key, "label")
            warning = None
    roles.warnings += [warning] if warning else []
    if of_votes:
        roles.ignored += claims.take(
            claims.unknown(k for k in claims.free if k in usual_names.VOTE_OWN)
        )
    if not (claims.has("label") or warning):
        _refuse_misspelt_task(claims)
        roles.notes += gathering.hints(claims) if known.contents else ()
    return attributes


def _detail(claims: Claims, roles: Roles, detail: str, names: tuple[str, ...] = ()) -> None:
    if detail not in roles.details:
        keys = claims.remembered(detail)
        for key in keys or claims.take(claims.unknown(names or usual_names.DETAILS[detail])[:1]):
            roles.details[detail] = key


def _times_of_rows(claims: Claims, roles: Roles) -> list[str]:
    """Take the columns that say when a text was written, and not when a vote was cast."""
    earlier = set(chain(*claims.known.column_names.get("time", ())))
    keys = [key for key in claims.unknown(usual_names.ROW_TIMES) if key not in earlier]
    if roles.vote_columns:
        return claims.take(key for key in keys if key == "created_at")
    row = roles.id or [key for key, column in claims.placed.items() if column.role == "text"]
    if not (row and "annotator" in roles.details):
        return []

    def is_of_row(key: str) -> bool:
        lines = claims.sample.drop_nulls(key)
        counts = lines.group_by(row).agg(pl.col(roles.details["annotator"], key).n_unique())
        shared = counts.filter(pl.col(roles.details["annotator"]) > 1)[key]
        # One date for a whole round is common, and is the votes' own.
        return bool((shared == 1).all()) and lines[key].n_unique() > len(shared) / 2 > 1

    return claims.take(key for key in keys if is_of_row(key))


def _id(claims: Claims, roles: Roles, of_votes: bool) -> list[str]:
    if exported := claims.take(claims.unknown([usual_names.EXPORTED_ID])):
        roles.ignored += claims.take(["id"])
        return exported
    if "id" in claims.free and not claims.known.set_aside("id"):
        if item := vote_ids.item_id(claims, roles.details.get("annotator")):
            roles.ignored += claims.take(["id"])
        return claims.take([item or "id"])
    tiers = (*usual_names.IDS, usual_names.VOTE_IDS) if of_votes else usual_names.IDS
    return claims.remembered("id") or claims.usual(tiers, "id")


def _place_texts(claims: Claims, roles: Roles, of_votes: bool) -> None:
    stored = {column.key: column for column in claims.known.with_role("text")}
    may_guess = claims.known.contents and not (stored or claims.unknown(chain(*usual_names.TEXTS)))
    pairs = usual_names.PAIRS + (usual_names.EXCHANGES if may_guess else ())
    pair = next((pair for pair in pairs if len(claims.unknown(pair)) == 2), None)
    stored_pair = next((each for each in usual_names.PAIRS if set(each) == stored.keys()), None)
    if pair and not stored:
        claims.place(claims.take(pair), "text")
    elif pair and stored_pair:
        claims.placed |= dict(
            zip(claims.take(pair), map(stored.__getitem__, stored_pair), strict=True)
        )
    else:
        claims.place(likeness.text_column(claims, roles.id, of_votes), "text")


def _other_halves(claims: Claims) -> list[str]:
    """A new `text_b` beside the store's `text_a` is its pair, and no attribute."""
    placed = {key for key, column in claims.placed.items() if column.role == "text"}
    pairs = (pair for pair in usual_names.PAIRS if placed and placed < set(pair))
    return claims.take(claims.unknown(key for pair in pairs for key in pair)[:1])


def _refuse_misspelt_task(claims: Claims) -> None:
    tasks = [column.key for column in claims.known.with_role("label")] or ["label"]
    for key in claims.unknown(claims.free):
        if near := difflib.get_close_matches(key, tasks, n=1, cutoff=0.75):
            raise InputError(
                f"{claims.table.name} has no column {quoted(near[0])}, "
                f"but has {quoted(claims.table.columns[key])}",
                advice(
                    "Name it with {--label} if it holds the labels",
                    ", or with {--attribute} if not.",
                ),
            )
