"""The role that each of a file's columns was given."""

from dataclasses import dataclass, field

from lineage.formats.columns.gathered import Gathered
from lineage.model.columns import Column, Role


@dataclass
class Roles:
    """Keys are the file's. `columns` gives the store column that each fills, in file order.

    `details` maps annotator, guideline, reason and time to their columns. `vote_columns` each
    hold one annotator's votes. Of the `gathered` columns, the first stands for all in `columns`.
    `published` is the label that a file gives beside its votes.
    `has_tool_ids` if `id` is only a tool's number for the row.
    `by_number` if the file has no header, so that its keys mean nothing in another.
    """

    id: list[str] = field(default_factory=list)
    id_prefix: str | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    vote_columns: list[str] = field(default_factory=list)
    gathered: Gathered | None = None
    published: str | None = None
    ignored: list[str] = field(default_factory=list)
    has_tool_ids: bool = False
    of_tool: bool = False
    by_number: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def keys(self, role: Role) -> list[str]:
        return [key for key, column in self.columns.items() if column.role == role]

    @property
    def vote_keys(self) -> list[str]:
        """The columns whose votes are not those of the line's annotator."""
        packed = self.gathered.keys if self.gathered and self.gathered.has_votes else ()
        return [*self.vote_columns, *packed]

    def remembered(self) -> dict[str, tuple[str, ...]]:
        """What `Known.column_names` should say about this file from now on."""
        if self.by_number:
            return {}
        gathered = self.gathered
        apart = {*self.vote_columns, *(gathered.keys if gathered else ())}
        renamed: dict[str, tuple[str, ...]] = {
            f"{column.role}:{column.key}": (key,)
            for key, column in self.columns.items()
            if key != column.key and column.role != "attribute" and key not in apart
        }
        details = {detail: (key,) for detail, key in self.details.items() if not self.of_tool}
        groups = {"id": () if self.has_tool_ids else self.id, "vote_columns": self.vote_columns}
        if gathered:
            task = self.columns[gathered.keys[0]].key
            renamed[f"{gathered.shape}:{task}"] = gathered.keys
            renamed |= {f"voters:{task}": (gathered.names,)} if gathered.names else {}
        renamed |= {"published": (self.published,)} if self.published else {}
        return renamed | details | {role: tuple(keys) for role, keys in groups.items() if keys}
