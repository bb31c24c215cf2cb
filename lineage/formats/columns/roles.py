"""The role that each of a file's columns was given."""

from dataclasses import dataclass, field

from lineage.model.columns import Column, Role


@dataclass
class Roles:
    """Keys are the file's. `columns` gives the store column that each fills, in file order.

    `details` maps annotator, guideline, reason and time to their columns. `vote_columns` each
    hold one annotator's votes. `has_tool_ids` if `id` is only a tool's number for the row.
    `by_number` if the file has no header, so that its keys mean nothing in another.
    """

    id: list[str] = field(default_factory=list)
    id_prefix: str | None = None
    columns: dict[str, Column] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    vote_columns: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    has_tool_ids: bool = False
    of_tool: bool = False
    by_number: bool = False
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def keys(self, role: Role) -> list[str]:
        return [key for key, column in self.columns.items() if column.role == role]

    def remembered(self) -> dict[str, tuple[str, ...]]:
        """What `Known.column_names` should say about this file from now on."""
        if self.by_number:
            return {}
        renamed = {
            f"{column.role}:{column.key}": (key,)
            for key, column in self.columns.items()
            if key != column.key and column.role != "attribute" and key not in self.vote_columns
        }
        details = {detail: (key,) for detail, key in self.details.items() if not self.of_tool}
        groups = {"id": () if self.has_tool_ids else self.id, "vote_columns": self.vote_columns}
        return renamed | details | {role: tuple(keys) for role, keys in groups.items() if keys}
