"""Recognise a file of preferences, and give its answers and winner the store's names."""

from dataclasses import replace

from lineage.errors import InputError, listed
from lineage.formats.columns.known import Known
from lineage.formats.options import ReadOptions, column_options, names
from lineage.formats.tables import preferences
from lineage.formats.tables.table import Table
from lineage.model.columns import column_key
from lineage.model.kinds.preference import ANSWERS

_PROMPTS = ("system", "instruction", "input", "prompt", "question", "query", "context", "text")
# Beside a prompt, these tend to repeat the chosen answer.
_CHATS = ("conversations", "conversation", "messages", "history")
_WINNERS = ("winner", "preference", "preferred", "choice")


def as_pairs(table: Table, options: ReadOptions, known: Known) -> tuple[Table, ReadOptions]:
    """A file of preferences with the store's columns for them, and the options that read it so."""
    task = next((t.name for t in known.tasks.values() if t.kind == "preference"), None)
    named = {*map(column_key, column_options(options)), *(c.key for c in known.columns)}
    if table.layout or (options.get("vote_columns") and not task):
        return table, options
    read = options.copy()
    is_free = not options.get("label") and named.isdisjoint(preferences.VERDICTS)
    if is_free and preferences.has_verdicts(table):
        is_taken = "label" in table.columns or bool(
            known.tasks.get("label") or known.named("label")
        )
        task = options.get("task") or task or ("preference" if is_taken else "label")
        winner = next(k for k in (column_key(task), "won_by", "won_by_") if k not in table.columns)
        table = preferences.from_verdicts(table, winner)
        read |= {"label": winner, "task": task}
    elif task or not (known.columns or known.tasks or options.get("label") or options.get("text")):
        _refuse_one_side(table, known, named)
        paired = preferences.from_marks(table, kept=named)
        paired = preferences.from_letters(paired, kept=named - set(ANSWERS))
        winners = [key for key in _WINNERS if key in paired.columns and key not in named]
        if not paired.columns.keys() >= set(ANSWERS):
            return table, options
        if not task:  # a first file must show that it is one of battles
            if "label" in table.columns or not preferences.names_winners(paired, winners):
                return table, options
            task, paired = "label", replace(paired, kinds={winners[0]: "preference"})
        table = paired
        if winners and not options.get("label") and column_key(task) not in table.columns:
            read |= {"label": winners[0], "task": options.get("task") or task}
    else:
        return table, options
    texts = names(options.get("text"))
    if not texts and not known.with_role("text"):
        free = [key for key in table.columns if key not in named]
        texts = [key for key in free if key in _PROMPTS] or [key for key in free if key in _CHATS]
    read["text"] = [*(name for name in texts if column_key(name) not in ANSWERS), *ANSWERS]
    return table, read


def _refuse_one_side(table: Table, known: Known, named: set[str]) -> None:
    """Without both answers, nothing says which of them a file calls `chosen`."""
    exported = preferences.verdict_names([column.key for column in known.columns]).values()
    if sided := [table.columns[key] for key in exported if key in table.columns.keys() - named]:
        raise InputError(
            f"{table.name} has {listed(sided)}, but not both answers of each pair",
            "Give it the columns chosen and rejected, as an export has them.",
        )
