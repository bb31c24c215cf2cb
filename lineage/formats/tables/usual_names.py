"""The column names that need no option.

Names come in tiers. The first tier that a file matches decides, and two matches in it are an error.
Beside other texts or labels only the first two tiers are sure; for the rest, see `likeness`.
"""

import re
from itertools import chain

# Our id in exports to labelling tools, some of which overwrite `id` with their own.
EXPORTED_ID = "lineage_id"
# Where a review sheet's row came from, which is the base of its commit.
ORIGIN = "lineage_base"
IDS = (
    ("id",),
    ("essay_id", "comment_id", "text_id", "tweet_id", "review_id", "pair_id", "pairid", "textid"),
    ("row_id", "item_id", "example_id", "sample_id", "doc_id", "document_id", "sentence_id"),
    ("uid", "uuid", "guid", "qid", "idx", "_id"),
)
VOTE_IDS = ("task_id", "item", "task")

TEXTS = (
    ("text",),
    ("full_text", "comment_text"),
    ("sentence", "content", "review", "review_text", "tweet", "body", "essay", "utterance"),
    ("question", "question_text", "message", "document", "comment"),
)
SURE_TEXTS = TEXTS[0] + TEXTS[1]
PAIRS = (
    ("text_a", "text_b"),
    ("text", "text_b"),
    ("text", "text_pair"),
    ("text1", "text2"),
    ("text_1", "text_2"),
    ("sentence1", "sentence2"),
    ("sentence_1", "sentence_2"),
    ("sentence_a", "sentence_b"),
    ("question1", "question2"),
    ("premise", "hypothesis"),
)
# A pair only in a file that has no usual name for a text.
EXCHANGES = (("prompt", "completion"), ("prompt", "response"), ("context", "response"))

LABELS = (
    ("label",),
    ("labels", "target"),
    ("gold_label", "class", "sentiment", "intent"),
    ("category", "score"),
    # These often stand beside another label, or each other, so none is a rival to the rest.
    ("polarity",),
    ("stance",),
    ("emotion",),
)
SURE_LABELS = LABELS[0] + LABELS[1]
# In an export that mixes answers with data, these are more likely to be answers.
QUESTIONS = frozenset({*chain(*LABELS[:4]), "choice", "choices", "topic"})

# What a review sheet shows beside a row. Where the store has such a column, the prefix is added.
REVIEW_OWN = ("why", "votes", "current_label", "suggested")
REVIEW_PREFIX = "review_"
# Only a sheet of spans or sets has this one.
REVIEW_DISPUTED = f"{REVIEW_PREFIX}disputed"

DETAILS = {
    "annotator": (
        *("annotator", "annotator_id", "worker", "worker_id", "workerid", "rater", "rater_id"),
        *("labeller", "labeler", "labelled_by", "labeled_by", "annotated_by", "coder"),
    ),
    "guideline": ("guideline", "guideline_version"),
    "reason": ("reason", f"{REVIEW_PREFIX}reason"),
    "time": ("labelled_at", "labeled_at", "annotated_at"),
}
# Beside an annotator these say when the vote was cast. Elsewhere they describe the text.
VOTE_TIMES = (
    *DETAILS["time"],
    *("updated_at", "submitted_at", "time", "timestamp", "created_at", "date"),
)
# Even there, these may be the text's.
ROW_TIMES = ("created_at", "date", "timestamp")
# What a file of votes or a review sheet says about the vote, not about the row.
VOTE_OWN = frozenset(
    {
        *VOTE_TIMES,
        *REVIEW_OWN,
        REVIEW_DISPUTED,
        *(REVIEW_PREFIX + name for name in REVIEW_OWN),
        *("status", "stale", "confidence"),
        *("lead_time", "duration", "seconds", "time_spent", "annotation_id", "assignment_id"),
    }
)
ALL = frozenset(chain(*IDS, *TEXTS, *PAIRS, *LABELS, *DETAILS.values(), VOTE_IDS, [EXPORTED_ID]))


# Words that mark a column as the outcome of votes, as a comment on them, or as no person's label.
OUTCOMES = frozenset(
    {"final", "gold", "truth", "true", "majority", "consensus", "adjudicated", "resolved"}
    | {"hard"}
)
COMMENTS = frozenset(
    {"note", "notes", "comment", "comments", "remark", "remarks", "reason", "why"}
    | {"rationale", "explanation", "justification", "reasoning"}
)
NO_ANSWERS = frozenset(
    {"is", "was", "has", "cancelled", "canceled", "skipped", "flag", "flagged", "status"}
    | {"agree", "agreed", "agreement", "disagreement", "correct", "confidence", "votes"}
    | {"mean", "median", "average", "avg", "sum", "total", "count", "id", "time", "split", "fold"}
    | {"pred", "predicted", "prediction", "predictions", "model", "suggested", "suggestion"}
    | {"old", "original", "orig", "previous", "prev", "current", "file"}
)
VOTERS = frozenset(
    {"ann", "annotator", "annotation", "rater", "coder", "worker", "judge", "labeller", "labeler"}
    | {"vote", "voter", "label", "human", "expert", "reviewer"}
)
# Columns that may list answers, each with who gave it.
ANSWER_LISTS = frozenset(
    {"annotations", "completions", "responses", "answers", "result", "results"}
    | {"votes", "judgments", "judgements", "ratings"}
)
# How the names of common classes begin: of abuse, sentiment, emotion, inference and stance.
_CLASS = re.compile(
    "toxic|obscen|threat|insult|hate|offens|abus|harass|profan|racis|sexis|sexual|violen|attack"
    "|pos$|positive|neg$|negative|neu$|neutral|neither|mixed|anger|angry|disgust|fear|joy|sad"
    "|surprise|love|optimis|pessimis|anticipation|entail|contradict|favou?r$|against"
)
_ANNOTATOR = re.compile(
    r"(?:ann|annot|annotator|annotation|rater|coder|worker|judge|labell?er|vote|voter)"
    r"(?:[_.-]?[0-9]+|[_.-][a-z])(?:[_.-]label)?"
)


def words_of(key: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", key))


def names_an_annotator(key: str) -> bool:
    """`annotator1` and `rater_b` do."""
    return _ANNOTATOR.fullmatch(key) is not None


def names_a_class(key: str) -> bool:
    return any(map(_CLASS.match, words_of(key)))


def rank(key: str, tiers: tuple[tuple[str, ...], ...]) -> int:
    """A name's place among those of a role: the lower, the surer."""
    names = list(chain(*tiers))
    return names.index(key) if key in names else len(names)
