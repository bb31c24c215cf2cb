"""What a labelling tool's export says about its own columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lineage.model.columns import TaskKind

# A working column in an export's batches: null for a person's answer, else one of the two below.
ANSWER_KIND = "answer kind"
GOLD, PREDICTION = "gold", "prediction"


@dataclass(frozen=True)
class Layout:
    """Columns by key. Those that are not named here are the user's own data.

    tool_id: the tool's number for a row, which means nothing outside its project.
    questions: the columns of answers, each with its kind of task where the tool tells it.
    unsure: columns that may be answers or data, in exports that do not keep the two apart.
    comments: free text typed by annotators, read only when it is given a role.
    texts: the data that the tool showed, for when no usual name says which is the text.
    own_tasks: questions whose answers mean nothing without their name, as `yes` and `no`.
    aliases: the key of each column that the file itself calls something else.
    """

    tool_id: str | None = None
    annotator: str | None = None
    time: str | None = None
    default_annotator: str | None = None
    questions: Mapping[str, TaskKind | None] = field(default_factory=dict)
    unsure: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    own_tasks: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
