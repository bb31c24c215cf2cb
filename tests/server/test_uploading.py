"""What the upload page is told of a file, and the files that Rows gives."""

import codecs
import csv
import io
import json

import openpyxl
import pytest

import lineage
from lineage.errors import advice, passing
from lineage.server.questions import Piece, Setting, question
from tests.server.stores import table

CODES = "id,text,label\n" + "".join(
    f"{n},words {n},{100 + n * 17}.{n % 9 + 1}\n" for n in range(45)
)


def send(client, content, route="/trial", name="round.csv", **options):
    answer = client.post(
        f"/api/v1/commit{route}", params={"name": name, **options}, content=content
    )
    assert answer.status_code == 200, answer.text
    return answer.json()


def answers(trial):
    return [piece["answer"] for piece in trial["question"] if piece["answer"]]


def test_a_hint_becomes_its_answers():
    hint = advice(
        "Pass {all}.",
        "Or {--vote-columns} {voters}, or {--month-first}.",
        "Use {--task} NAME",
        ", or {--store} .",
        all=passing([("--label", "it's --text"), ("--label", "b"), ("--task", "a,b")]),
        voters="'a b,c'",
    )
    pieces = question(hint, ["label", "task", "vote_columns", "day_first"])
    assert [piece.answer for piece in pieces if piece.answer] == [
        (Setting("label", ("it's --text", "b")), Setting("task", ("a,b",))),
        (Setting("vote_columns", ("a b", "c")),),
        (Setting("day_first", ("false",)),),
        (Setting("task"),),
    ]
    assert "".join(piece.text for piece in pieces) == hint.replace(", or --store .", ".")
    assert question("Its columns are '--id'.", ["id"]) == (Piece("Its columns are '--id'."),)


def test_an_empty_folder_welcomes_its_first_file(serve, tmp_path):
    repository = lineage.open(tmp_path / "new", author="lead")
    client = serve(repository, author="lead")
    assert "Upload the first file" in client.get("/").text
    assert 'id="upload"' in client.get("/upload").text
    for page in ("rows", "review", "sql", "diff", "graph", "guidelines", "annotators", "checks"):
        assert client.get(f"/{page}").status_code == 200, page
    trial = send(client, "id,body,label\n1,Fine,pos\n")
    assert (trial["author"], trial["first_rows"]["rows"]) == ("lead", [["1", "Fine", "pos"]])
    assert trial["tasks"] == [{"name": "label", "kind": "class", "labels": []}]
    assert not repository.path.exists()
    assert send(client, "id,body,label\n1,Fine,pos\n", "")["created_store"]
    assert "Fine" in client.get("/rows").text


def test_a_kind_is_declared_with_its_file_or_not_at_all(serve, repo):
    client = serve(repo)
    trial = send(client, CODES)
    assert trial["first_rows"]["roles"] == {"id": ["id"], "text": ["text"], "label": ["label"]}
    assert [each[0]["values"] for each in answers(trial)] == [["class"], ["number"]]
    as_numbers = json.dumps({"label": {"kind": "number"}})
    assert send(client, CODES, tasks=as_numbers)["tasks"][0]["kind"] == "number"
    for content, tasks in ((CODES + "x,more,high\n", as_numbers), (CODES, '{"label": {"k": 1}}')):
        options = {"name": "a.csv", "tasks": tasks}
        assert client.post("/api/v1/commit", params=options, content=content).status_code == 400
    assert not repo.path.exists()
    send(client, CODES, "", tasks=as_numbers)
    assert [task.kind for task in repo.tasks()] == ["number"]
    assert repo.verify().ok


def test_a_scale_that_comes_with_a_file_recounts_the_other_rows(repo, tmp_path):
    votes = [("a", f"ann{n}", label) for n, label in enumerate(["low", "mid", "high"])]
    scale = {"kind": "ordinal", "labels": ["low", "mid", "high"]}
    apart, more = lineage.open(tmp_path / "apart", author="x"), table("id label", ("b", "low"))
    for each in (repo, apart):
        each.commit(table("id annotator label", *votes))
    apart.init(**scale)
    together = repo.commit(more, tasks={"label": scale})
    assert together.dataset_hash == apart.commit(more).dataset_hash
    assert repo.rows().rows[0].label == "mid"
    assert repo.verify().ok


def edited(workbook, **labels):
    book, file = openpyxl.load_workbook(io.BytesIO(workbook)), io.BytesIO()
    for id, _, label in book.active.iter_rows(min_row=2):
        label.value = labels.get(id.value, label.value)
    book.save(file)
    return file.getvalue()


@pytest.fixture
def signed_in(serve, repo):
    repo.commit(
        table("id text label", *((id, f"সময় {id}", "pos") for id in "abc"), ("d", "=1", "x"))
    )
    client = serve(repo)
    client.headers["Authorization"] = f"Bearer {repo.add_token('ann1', write=True).secret}"
    yield client
    del client.headers["Authorization"]


def test_a_workbook_comes_back_without_undoing_a_colleague(signed_in, repo):
    link = f"/rows/download?at={repo.log()[0].commit}&label=pos"
    repo.set("b", "neg")
    workbook = edited(signed_in.get(link).content, a="neu")
    trial = send(signed_in, workbook, name="rows.xlsx", adjudicate=True)
    assert (trial["author"], trial["tasks"][0]["name"]) == ("ann1", "label")
    assert [(each["id"], each["label"]) for each in trial["confirmed"]] == [("c", "pos")]
    send(signed_in, workbook, "", name="rows.xlsx")
    assert [row.label for row in repo.rows().rows] == ["neu", "neg", "pos", "x"]


def test_a_few_rows_come_back_as_csv_without_undoing_a_colleague(signed_in, repo):
    content = signed_in.get("/rows/download?format=csv&search=b").content
    repo.set("b", "neg")
    assert send(signed_in, content, "")["version"] is None
    content = signed_in.get("/rows/download?format=csv&label=pos").content
    repo.set("c", "neg")
    send(signed_in, content.replace(b",pos", b",neu", 1), "")
    assert [row.label for row in repo.rows().rows] == ["neu", "neg", "neg", "x"]
    assert "lineage_base" not in repo.read().columns


def test_the_preview_knows_the_edits_that_its_author_takes_back(signed_in):
    workbook = signed_in.get("/rows/download").content
    send(signed_in, edited(workbook, a="neu", b="neu"), "", name="rows.xlsx")
    result = send(signed_in, edited(workbook, a="neu"), name="rows.xlsx")["result"]
    assert [(each["id"], each["new"]) for each in result["preview"]["changes"]] == [("b", "pos")]


def test_every_confirmed_row_is_named(serve, repo):
    rows = table("id text label", *((n, f"words {n}", "pos") for n in range(1200)))
    repo.commit(rows)
    trial = send(serve(repo), rows.write_csv(), adjudicate=True)
    assert {each["id"] for each in trial["confirmed"]} == set(map(str, range(1200)))


def test_a_csv_file_tells_excel_its_encoding_and_runs_nothing(signed_in):
    content = signed_in.get("/rows/download?format=csv").content
    assert content.startswith(codecs.BOM_UTF8)
    texts = [row["text"] for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))]
    assert texts == ["সময় a", "সময় b", "সময় c", "'=1"]
    assert send(signed_in, content)["result"]["version"] is None
