"""Files without ids in which a text stands several times."""

import random

import polars as pl
import pytest

import lineage

FIRST = ("source,text,label", "A,Well played,pos", "A,Poor fielding,neg", "B,Well played,neg")
BARE = ("text,label", "Well played,pos", "Poor fielding,neg", "Well played,neg")


def repeats(repo, *columns):
    rows = repo.read().filter(text="Well played")
    return rows.select(pl.col("id").str.slice(17), *columns).rows()


def votes(repo):
    return repo.sql("SELECT id[18:], annotator, label FROM votes ORDER BY ALL").rows()


@pytest.mark.parametrize("lines", [FIRST, BARE])
def test_every_row_is_kept_and_found_again(repo, commit, lines):
    assert commit(*lines).rows == 3
    assert repeats(repo, "label") == [("", "pos"), ("-2", "neg")]
    assert commit(*lines).version is None
    assert commit(lines[0], *reversed(lines[1:])).version is None
    assert commit(*lines[:3], lines[3].replace("neg", "neu")).counts.relabelled == 1
    assert repeats(repo, "label") == [("", "pos"), ("-2", "neu")]


@pytest.mark.parametrize("lines", [FIRST, BARE])
def test_the_repeat_that_was_deleted_goes(repo, commit, lines):
    commit(*lines)
    counts = commit(lines[0], *lines[2:], snapshot=True).counts
    assert (counts.removed, counts.relabelled) == (1, 0)
    commit(*lines)
    assert sorted(repeats(repo, "label")) == [("", "pos"), ("-2", "neg")]


def test_a_removed_repeat_does_not_pass_for_the_other(repo, commit):
    commit(*FIRST)
    commit(FIRST[0], *FIRST[2:], snapshot=True)
    commit(*FIRST[:2])
    assert sorted(repeats(repo, "source", "label")) == [("", "A", "pos"), ("-2", "B", "neg")]


def test_an_edited_attribute_and_a_new_repeat(repo, commit):
    commit(*FIRST)
    assert commit(*FIRST[:3], "C,Well played,neg").counts.attributes_edited == 1
    assert commit(FIRST[0], "D,Well played,neu").counts.added == 1
    assert repeats(repo, "source") == [("", "A"), ("-2", "C"), ("-3", "D")]


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (["Well played,neu"], {}),
        (["Well played,neg"], {"annotator": "ann"}),
        (["Last,pos", "Well played,neu", "Well played,odd", "Poor fielding,neg"], {}),
    ],
)
def test_a_line_that_may_be_either_row_is_refused(commit, lines, options):
    commit(*BARE, "Last,pos")
    with pytest.raises(lineage.InputError, match="nothing in the file shows which"):
        commit(BARE[0], *lines, **options)


@pytest.mark.parametrize("ann_first", [True, False])
def test_two_annotators_copies(repo, write, ann_first):
    ann = write("ann.csv", "source,text,label\nA,Well played,pos\nB,Well played,neg\n")
    bob = write("bob.csv", "source,text,label\nB,Well played,neu\nA,Well played,neg\n")
    for path in (ann, bob) if ann_first else (bob, ann):
        repo.commit(path, annotator=path.stem)
    sources = repo.sql(
        "SELECT source, annotator, v.label FROM votes v JOIN dataset USING (id) ORDER BY ALL"
    )
    assert sources.rows() == [
        ("A", "ann", "pos"),
        ("A", "bob", "neg"),
        ("B", "ann", "neg"),
        ("B", "bob", "neu"),
    ]


def test_repeats_in_a_long_file_are_votes_on_one_row(commit):
    lines = ("Well played,ann,pos", "Well played,bob,neg", "Well played,ann,neg")
    assert commit("text,annotator,label", *lines).rows == 1


def test_a_long_file_goes_through_stored_repeats_once_an_annotator(repo, commit):
    commit(*BARE)
    lines = ("Well played,ann,pos", "Well played,bob,neu", "Well played,ann,neg")
    commit("text,annotator,label", *lines, "Well played,bob,pos")
    assert votes(repo) == [
        ("", "ann", "pos"),
        ("", "bob", "neu"),
        ("-2", "ann", "neg"),
        ("-2", "bob", "pos"),
    ]


def test_two_files_in_one_commit(repo, write):
    files = [write(f"{n}.csv", f"{FIRST[0]}\n{FIRST[n]}\nA,Fine,pos\n") for n in (1, 3)]
    assert repo.commit(*files).rows == 3
    assert repo.commit(*reversed(files)).version is None
    assert repo.commit(files[1]).version is None


def test_a_row_that_took_several_lines_labels_stays_one(repo, write, commit):
    """As in a store from before repeats were kept."""
    repo.commit(*(write(f"{n}.csv", f"{BARE[0]}\n{BARE[n]}\n") for n in (1, 3)))
    assert repeats(repo, "label") == [("", None)]
    assert commit(BARE[0], BARE[1], BARE[3]).rows == 1


def test_two_files_are_compared_repeat_by_repeat(repo, write):
    old = write("old.csv", "\n".join(FIRST))
    counts = repo.diff(old, write("new.csv", "\n".join([FIRST[0], FIRST[3], FIRST[2]]))).counts
    assert (counts.removed, counts.relabelled, counts.attributes_edited) == (1, 0, 0)


@pytest.mark.parametrize("seed", range(6))
def test_labels_follow_their_lines(repo, seed):
    """Repeats that only their place tells apart, through deletions and new labels."""
    rng = random.Random(seed)
    texts = [each for n in range(30) for each in (f"once {n}", f"again {rng.randrange(6)}")]
    first = pl.DataFrame({"text": texts, "label": [f"c{n}" for n in range(60)]})
    repo.init(kind="class")
    repo.commit(first)
    rows = repo.read().select("id", "text", "label")
    assert rows.drop("id").equals(first)
    assert repo.commit(first.sample(fraction=1, shuffle=True, seed=seed)).version is None
    stays = [n for n in range(60) if n % 2 == 0 or rng.random() < 0.7]
    rows = rows[stays].with_columns(label=pl.Series([f"c{rng.randrange(60)}" for _ in stays]))
    repo.commit(rows.drop("id"), snapshot=True)
    assert repo.read().select(rows.columns).equals(rows)
