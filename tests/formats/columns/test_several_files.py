"""A column has the same role whatever comes before it."""

import random
from itertools import permutations

import pytest

import lineage

IDS = ["id", "essay_id", "uid"]
TEXTS = ["text", "full_text", "essay", "sentence", "comment", "question", "Schreiben"]
LABELS = ["label", "target", "sentiment", "class", "category", "score"]


def shards(rng, write, labels):
    """Files that call each role as they like, and the rows that they mean."""
    paths, meant = [], []
    for number in range(3):
        names = [rng.choice(IDS), rng.choice(TEXTS), rng.choice(labels)]
        extras = rng.sample(["shop", "lang"], rng.randint(0, 2))
        lines = [[*names, *extras]]
        for n, label in enumerate(["pos", "neg", "pos"]):
            id, cells = f"r{number}{n}", {extra: f"{extra}{n}" for extra in extras}
            meant.append({"id": id, "text": f"The words of {id}", "label": label} | cells)
            lines.append([id, meant[-1]["text"], label, *cells.values()])
        order = rng.sample(range(len(lines[0])), len(lines[0]))
        content = "".join(",".join(line[at] for at in order) + "\n" for line in lines)
        paths.append(write(f"{number}.csv", content))
    return paths, meant


def rows_of(repo):
    rows = repo.read().sort("id").to_dicts()
    return [{name: cell for name, cell in row.items() if cell is not None} for row in rows]


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_files_changes_nothing(tmp_path, write, seed):
    paths, meant = shards(random.Random(seed), write, LABELS)
    hashes = set()
    for number, order in enumerate(permutations(paths)):
        repo = lineage.open(tmp_path / f"store{number}" / ".lineage")
        hashes.add(repo.commit(*order).dataset_hash)
        assert rows_of(repo) == meant
    assert len(hashes) == 1


@pytest.fixture
def both_orders(tmp_path, write):
    """both_orders(one, other, **options) gives the rows of a commit of these two contents."""

    def both_orders(*contents, **options):
        paths = [write(f"{n}.csv", content) for n, content in enumerate(contents)]
        repos = [lineage.open(tmp_path / name / ".lineage") for name in "ab"]
        for repo, order in zip(repos, (paths, paths[::-1]), strict=True):
            repo.commit(*order, **options)
        assert rows_of(repos[0]) == rows_of(repos[1])
        return rows_of(repos[0])

    return both_orders


def test_options_may_name_columns_that_only_some_files_have(both_orders):
    files = "key,words,verdict,junk\n1,a,pos,x\n", "id,prose,label\n2,b,neg\n"
    rows = both_orders(*files, id="key", text=["words", "prose"], label="verdict", ignore="junk")
    assert rows == [
        {"id": "1", "text": "a", "label": "pos"},
        {"id": "2", "text": "b", "label": "neg"},
    ]


def test_tasks_stay_apart_where_each_file_has_one(both_orders):
    rows = both_orders("id,text,tone\n1,a,calm\n", "id,topic\n1,price\n", label=["tone", "topic"])
    assert rows == [{"id": "1", "text": "a", "tone": "calm", "topic": "price"}]


@pytest.mark.parametrize(
    ("other", "options", "missing"),
    [
        ("id,text,x\n2,b,y\n", {"label": "nowhere"}, "nowhere"),
        ("id,text,opinion\n2,b,good\n", {"label": "verdict"}, "verdict"),
        ("id,text\n2,b\n", {"id": ["id", "verdict"]}, "verdict"),
    ],
)
def test_what_an_option_names_is_not_silently_done_without(write, refused, other, options, missing):
    paths = write("a.csv", "id,text,verdict\n1,a,pos\n"), write("b.csv", other)
    assert f"has no column '{missing}'" in refused(*paths, **options)


def test_weak_names_give_way_to_another_files_sure_ones(both_orders):
    texts = "id,text,category\n1,The lamp flickers,light\n2,The seat is soft,chairs\n"
    first, _ = both_orders(texts, "id,label,comment\n1,neg,not sure of it\n2,pos,easy\n")
    assert first == {
        "id": "1",
        "text": "The lamp flickers",
        "label": "neg",
        "category": "light",
        "comment": "not sure of it",
    }


def test_pairs_under_other_names(both_orders):
    rows = both_orders("id,sentence1,sentence2\n1,a,b\n", "id,hypothesis,premise\n2,d,c\n")
    assert [(row["premise"], row["hypothesis"]) for row in rows] == [("a", "b"), ("c", "d")]


def test_votes_add_no_attributes_beside_a_file_of_rows(both_orders):
    rows = both_orders("id,text\n1,a\n", "id,annotator,label,device\n1,ann,pos,pc\n")
    assert rows == [{"id": "1", "text": "a", "label": "pos"}]


def test_a_declared_task_is_filled_from_any_usual_name(repo, commit):
    repo.init(labels=["pos", "neg"])
    with pytest.raises(lineage.InputError, match="'ngative' is not a label"):
        commit("id,text,sentiment", "1,a,neg", "2,b,pos", "3,c,ngative")
    commit("id,text,polarity,score", "1,a,neg,0.2", "2,b,pos,0.9")
    assert repo.read()["label"].to_list() == ["neg", "pos"]


def test_a_text_under_an_unusual_name(repo, commit):
    with pytest.raises(lineage.InputError, match="may be the text: 'title', 'abstract'"):
        commit("id,title,abstract", "1,On the lamp,The lamp flickers", "2,On the seat,It is soft")
    commit(
        "id,本文,notes,label",
        "1,この椅子は柔らかい,I was not sure,a",
        "2,蓋が割れました,It is hard,b",
    )
    assert repo.read()["text"][0] == "この椅子は柔らかい"


def test_a_voters_comment_is_no_text(repo, commit):
    commit("id,annotator,label,comment", "1,a,pos,It is clear", "1,b,neg,I think not")
    assert repo.read().columns == ["id", "label"]


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ("id,prompt,response,x", ("prompt", "response")),
        ("id,prompt,response,essay", ("essay",)),
        ("id,prompt,x,y", ("prompt",)),
    ],
)
def test_a_prompt_is_a_text_where_nothing_else_is(commit, header, texts):
    assert commit(header, "1,What is a bee,b,c").read[0].columns["text"] == texts
