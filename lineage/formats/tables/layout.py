"""What a labelling tool's export says about its own columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lineage.model.kind_registry import TaskKind

# A working column in an export's batches: null for a person's answer, else one of the two below.
ANSWER_KIND = "answer kind"
GOLD, PREDICTION = "gold", "prediction"
# Another: when the answer was first given, if the tool keeps that beside its last change.
BEGUN = "answer begun"


@dataclass(frozen=True)
class Layout:
    """Columns by key. Those that are not named here are the user's own data.

    tool_id: the tool's number for a row, which means nothing outside its project.
    questions: the columns of answers, each with its kind of task where the tool tells it.
    unsure: columns that may be answers or data, in exports that do not keep the two apart.
    like_answers: those of `unsure` that hold a few values, as a second question would.
    mixed: data that the export has written answers over.
    unread: questions that no kind of task can hold. Their columns are empty.
    unnamed: a column for the question of an export in which nobody has marked anything.
    comments: free text typed by annotators, read only when it is given a role.
    texts: the data that the tool showed, for when no usual name says which is the text.
    own_tasks: questions whose answers mean nothing without their name, as `yes` and `no`.
    aliases: the key of each column that the file itself calls something else.
    controls: the tool's control for a question, where its kind does not tell.
    local_names: a pattern of the annotators' names that every install of the tool gives out anew.
    is_fragment: whether the file is a single answer, of many that are committed together.
    blank_is_none: the questions in which a submitted blank is the label `[]`. That depends on the
        tasks that they fill, so the set is filled with the roles, before any batch is read.
        None if the tool does not tell a blank from an answer never given.
    """

    tool_id: str | None = None
    annotator: str | None = None
    time: str | None = None
    default_annotator: str | None = None
    questions: Mapping[str, TaskKind | None] = field(default_factory=dict)
    unsure: tuple[str, ...] = ()
    like_answers: tuple[str, ...] = ()
    mixed: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    unnamed: str | None = None
    comments: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    own_tasks: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    controls: Mapping[str, str] = field(default_factory=dict)
    local_names: str | None = None
    is_fragment: bool = False
    blank_is_none: set[str] | None = None
