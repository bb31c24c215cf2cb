"""Handing out batches, and committing the sheets that come back."""

import csv
import json
import random
import shutil
import subprocess
from collections import Counter
from itertools import combinations
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import lineage
from lineage.errors import ConflictError, InputError, UsageError
from lineage.quality.assigning.dealing import dealt
from tests.support import files_in, needs

PEOPLE = ["ann1", "ann2", "ann3"]
LABELS = ["pos", "neg", "neu"]


def text_of(n):
    return f"The parcel number {n} came"


def truth(cells):
    return LABELS[int(cells["text"].split()[3]) % 3]


def wrong(cells):
    return LABELS[(LABELS.index(truth(cells)) + 1) % 3]


def read(path):
    header, *rows = openpyxl.load_workbook(path)["rows"].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def fill(path, answer=truth, to=None, only=slice(None), column="label"):
    book = openpyxl.load_workbook(path)
    lines = read(path)
    for number, cells in list(enumerate(lines, 2))[only]:
        book["rows"].cell(number, list(cells).index(column) + 1, answer(cells))
    book.save(to or path)
    return to or path


def ids_on(path):
    return [f"r{cells['text'].split()[3]}" for cells in read(path)]


def query(repo, sql):
    return repo.sql(sql).rows()


def labels(repo):
    return dict(query(repo, "SELECT id, label FROM row_status"))


@pytest.fixture
def project(repo, commit, write):
    """60 rows to label, and 10 whose answers are known."""
    repo.init(labels=LABELS, abstain="unsure")
    commit("id,text,old", *(f"r{n},{text_of(n)},was {LABELS[n % 3]}" for n in range(70)))
    commit("id,label", *(f"r{n},{LABELS[n % 3]}" for n in range(60, 70)), adjudicate=True)
    repo.add_guideline("g1", write("g1.md", "=Sarcasm is neg.\nRead it twice."))
    return repo


@pytest.mark.parametrize("seed", range(20))
def test_loads_and_overlaps_are_even(seed):
    rng = random.Random(seed)
    people, rows = [f"p{n}" for n in range(rng.randint(2, 7))], rng.randint(30, 200)
    share = rng.choice([0, 0.1, 0.2, 0.5, 1])
    work = dealt(pl.DataFrame({"id": map(str, range(rows)), "free": [people] * rows}), share)
    teams = Counter(map(tuple, work.group_by("id").agg(pl.col("annotator").sort())["annotator"]))
    shared = [teams[pair] for pair in combinations(people, 2)]
    loads = Counter(work["annotator"]).values()
    assert (work["id"].n_unique(), sum(shared)) == (rows, round(rows * share))
    assert max(shared) - min(shared) <= 1 and max(loads) - min(loads) <= 1 + (share == 1)


def test_a_batch_goes_out_and_comes_back(project, cli):
    out = cli.json("assign --to ann1,ann2,ann3 --overlap 0.2 --gold 0.1 -o batch1/")
    assert [(s["rows"], s["shared"], s["gold"]) for s in out["sheets"]] == [(26, 8, 2)] * 3
    book = openpyxl.load_workbook("batch1/ann1.xlsx")
    guide = [cell.value for (cell,) in book["instructions"] if cell.data_type == "s"]
    assert {"=Sarcasm is neg.", *LABELS, "unsure"} <= set(guide)
    lines = read("batch1/ann1.xlsx")
    assert list(lines[0]) == ["id", "text", "label", "reason"]
    assert [line["id"].rpartition("-")[2] for line in lines] == list(map(str, range(1, 27)))
    assert not any(line["label"] for line in lines)

    fill("batch1/ann1.xlsx", to="first.xlsx")
    fill("batch1/ann2.xlsx", to="second.xlsx")
    fill("batch1/ann3.xlsx", wrong)
    files = "first.xlsx second.xlsx batch1/ann3.xlsx"
    dry = cli.json(f"commit {files} --dry-run")
    done = cli.json(f"commit {files}")
    (batch,) = done["batches"]
    assert dry["batches"] == done["batches"] == cli.json("assign", schema="batches")
    assert [(s["blank"], s["gold"], s["correct"]) for s in batch["sheets"]] == [
        (0, 2, 2),
        (0, 2, 2),
        (0, 2, 0),
    ]
    assert batch["overlap"]["rows"] == 12 and batch["overlap"]["raw"] == pytest.approx(1 / 3)
    assert batch["overlap"]["alpha"] == pytest.approx(project.agreement().alpha)
    voters = query(project, "SELECT annotator, guideline, count(*) FROM votes GROUP BY ALL")
    assert sorted(voters) == [(name, "g1", 24) for name in PEOPLE]
    known = query(project, "SELECT status FROM row_status WHERE id SIMILAR TO 'r6.'")
    assert known == [("adjudicated",)] * 10
    scores = {each.annotator: each.gold.correct for each in project.annotators().annotators}
    assert scores == {"ann1": 2, "ann2": 2, "ann3": 0}
    assert cli.json(f"commit {files}")["version"] is None
    assert "0 of 2 right" in cli("assign").stdout
    tested = next(id for id in ids_on("batch1/ann3.xlsx") if int(id[1:]) >= 60)
    assert "ann3 answered" in cli(f"blame {tested}").stdout
    assert project.verify(deep=True).ok


def test_a_seed_repeats_the_draw_and_a_dry_run_writes_nothing(project, tmp_path):
    before = files_in(tmp_path)
    project.assign(PEOPLE, "b", rows=20, dry_run=True)
    assert files_in(tmp_path) == before
    for copy, seed in (("one", 0), ("two", 0), ("three", 1)):
        shutil.copytree(project.path, f"{copy}/.lineage")
        lineage.open(copy).assign(PEOPLE, f"{copy}/b", rows=20, gold=0.2, seed=seed)
    assert read("one/b/ann1.xlsx") == read("two/b/ann1.xlsx")
    assert ids_on("one/b/ann1.xlsx") != ids_on("three/b/ann1.xlsx")


def test_rows_that_are_out_wait_until_their_batch_is_closed(project, cli):
    project.assign(PEOPLE, "pilot", pilot=10)
    pilot = [ids_on(f"pilot/{name}.xlsx") for name in PEOPLE]
    assert set(pilot[0]) == set(pilot[1]) == set(pilot[2]) and pilot[0] != pilot[1]
    assert project.assign("ann4").rows == 50
    assert not set(ids_on("batch1/ann4.xlsx")) & set(pilot[0])
    with pytest.raises(InputError, match="60 rows still out"):
        project.assign("ann5")
    project.commit(fill("batch1/ann4.xlsx", only=slice(20)))
    cli.json("assign --close batch1", schema="batches")
    assert [batch.is_out for batch in project.batches()] == [True, False]
    with pytest.raises(ConflictError, match="may hold somebody's answers"):
        project.assign("ann4", "batch1")
    assert project.assign("ann5").rows == 30


def test_a_sheet_may_come_back_in_parts_and_an_old_copy_undoes_nothing(project):
    project.assign("ann1", "b", rows=30)
    first = ids_on("b/ann1.xlsx")[0]
    fill("b/ann1.xlsx", wrong, "monday.xlsx", slice(1))
    fill("monday.xlsx", only=slice(1, 20))
    assert project.commit("monday.xlsx").batches[0].sheets[0].blank == 10
    assert project.commit(fill("b/ann1.xlsx", to="friday.xlsx"), annotator="ann1").votes == 11
    assert project.commit("monday.xlsx").version is None
    assert labels(project)[first] == LABELS[int(first[1:]) % 3]
    project.revert()
    assert project.batches()[0].returned == 20


def test_later_work_stands(project, commit):
    project.assign("ann1", "b", rows=10)
    decided, corrected, voted, edited, erased, *_ = ids_on("b/ann1.xlsx")
    commit("id,label", f"{decided},neu", adjudicate=True)
    commit("id,label", f"{corrected},neu")
    commit("id,label", f"{voted},neu", annotator="ann1", guideline="g1")
    commit("id,text", f"{edited},Another text")
    project.erase([erased], reason="asked")
    result = project.commit(fill("b/ann1.xlsx", lambda _: "pos"))
    now = labels(project)
    assert [now[id] for id in (decided, corrected, voted)] == ["neu"] * 3 and erased not in now
    row = f"SELECT text, stale FROM dataset JOIN row_status USING (id) WHERE id = '{edited}'"
    assert query(project, row) == [("Another text", True)]
    assert not result.batches[0].is_out and project.verify(deep=True).ok


def test_a_class_may_be_renamed_while_a_sheet_is_out(project):
    project.assign("ann1", "b", rows=20, gold=0.3)
    project.commit(fill("b/ann1.xlsx", to="half.xlsx", only=slice(13)))
    project.remap({"pos": "good", "neg": "bad"})
    result = project.commit(fill("b/ann1.xlsx"))
    assert len(result.notes) == 1 and result.batches[0].sheets[0].correct == 6
    assert set(labels(project).values()) == {"good", "bad", "neu", None}
    assert not project.status().batches


def test_two_copies_of_one_sheet_do_not_overwrite_each_other(project):
    project.assign("ann1", "b", rows=20)
    fill("b/ann1.xlsx", to="hers.xlsx")
    fill("hers.xlsx", wrong, "his.xlsx", slice(4))
    with pytest.raises(ConflictError, match="two answers"):
        project.commit("hers.xlsx", "his.xlsx")
    project.commit("hers.xlsx")
    with pytest.raises(ConflictError, match="4 of the 20"):
        project.commit("his.xlsx")
    assert project.commit("his.xlsx", annotator="ann2").votes == 20


@pytest.mark.parametrize("second", ["blank.xlsx", "his.xlsx"])
def test_nor_do_two_copies_of_a_blank_export(project, second):
    project.export("sent.xlsx", labels=False, where="label IS NULL")
    project.commit(fill("sent.xlsx", to="blank.xlsx"))
    before = labels(project)
    Path("blank.xlsx").rename("hers")
    shutil.copy("hers", second)
    with pytest.raises(ConflictError):
        project.commit(fill(second, wrong, only=slice(10)))
    assert labels(project) == before


def as_csv(path, lines, encoding="utf-8"):
    with Path(path).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(lines[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(lines)
    return path


def test_a_sheet_survives_sorting_and_other_columns_but_not_shifted_ids(project):
    project.assign("ann1", "b", rows=20)
    lines = read(fill("b/ann1.xlsx"))
    mixed = sorted(lines, key=lambda line: line["text"])
    shifted = [line | {"id": own["id"]} for line, own in zip(mixed, lines, strict=True)]
    with pytest.raises(InputError, match="text is that of another id"):
        project.commit(as_csv("shifted.csv", shifted))
    with pytest.raises(InputError, match="was not handed out"):
        project.commit(as_csv("typo.csv", [*lines, lines[0] | {"id": "7"}]))
    with pytest.raises(InputError, match="batch that is not known here"):
        lineage.open("elsewhere").commit("b/ann1.xlsx")
    messy = [line | {"old": "x", "text": "?", "reason": "plain"} for line in mixed]
    remark = dict.fromkeys(messy[0]) | {"text": "Done at last"}
    result = project.commit(as_csv("mine.csv", [*messy, remark]))
    assert (result.votes, result.counts.attributes_edited, result.warnings) == (20, 0, ())
    assert all(labels(project)[id] == LABELS[int(id[1:]) % 3] for id in ids_on("b/ann1.xlsx"))
    assert query(project, "SELECT DISTINCT annotator, reason FROM votes") == [("ann1", "plain")]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_a_sheet_may_be_saved_in_a_local_encoding(project, encoding):
    project.assign("ann1", "b", rows=5)
    lines = [line | {"text": "Посылка"} for line in read(fill("b/ann1.xlsx"))]
    with pytest.raises(InputError, match="not UTF-8"):
        project.commit(as_csv("why.csv", [lines[0] | {"reason": "ирония"}], "cp1251"))
    assert project.commit(as_csv("mine.csv", lines, encoding)).votes == 5


def test_a_sheet_survives_libreoffice(project, tmp_path):
    needs("LibreOffice", shutil.which("soffice"))
    project.assign("ann1", "b", rows=5)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "ods", fill("b/ann1.xlsx")]
    subprocess.run(convert, check=True, capture_output=True)
    assert project.commit("ann1.ods").batches[0].returned == 5


def test_a_batch_travels_to_clones(project, commit):
    project.assign("ann1", "b", rows=5, gold=0.2)
    project.add_remote("origin", "remote")
    project.push("origin")
    clone = lineage.clone("remote", "copy")
    assert clone.commit(fill("b/ann1.xlsx")).votes == 5
    clone.push("origin")
    commit("id,text", "new,Meanwhile")
    project.pull("origin")
    assert not project.batches()[0].is_out and project.verify(deep=True).ok


def test_a_sheet_that_two_clones_handed_out_counts_once(project):
    project.add_remote("origin", "remote")
    project.push()
    clone = lineage.clone("remote", "copy")
    project.assign(["ann1", "ann2"], "here/b", pilot=5)
    clone.assign(["ann1", "ann3"], "there/b", pilot=5)
    clone.push()
    project.pull()
    assert project.commit(fill("there/b/ann1.xlsx")).votes == 5
    sheets = [(s.annotator, s.blank) for batch in project.batches() for s in batch.sheets]
    assert sorted(sheets) == [("ann1", 0), ("ann2", 5), ("ann3", 5)]


def test_gold_stands_out_neither_on_a_sheet_nor_between_sheets(project):
    def gold_on(batch):
        return [frozenset(id for id in ids_on(s.file) if int(id[1:]) >= 60) for s in batch.sheets]

    assert len(set(gold_on(project.assign(PEOPLE, "all", rows=9, gold=1)))) > 1
    batch = project.assign("ann4", "pos", where="old = 'was pos'", rows=2, gold=1)
    assert {truth(cells) for cells in read(batch.sheets[0].file)} == {"pos"}


def test_erasure_reaches_a_written_answer_on_gold(repo, commit):
    repo.init(kind="text")
    commit("id,text", "1,Who?", "2,Where?")
    commit("id,label", "1,Ada", adjudicate=True)
    repo.assign("ann1", "b", gold=1)
    repo.commit(fill("b/ann1.xlsx", lambda cells: f"secret {cells['text']}"))
    repo.erase(["1"], reason="asked")
    stored = "".join(str(pl.read_parquet(path).rows()) for path in repo.path.glob("*/*.parquet"))
    assert "secret Where?" in stored and "Who?" not in stored
    assert repo.commit("b/ann1.xlsx").version is None


@pytest.mark.parametrize("declared", [True, False])
def test_erasure_reaches_what_is_written_on_batch_and_review_sheets(repo, commit, cli, declared):
    def written(path, words, **options):
        fill(path, lambda c: f"{'Secret' if c['text'] == 'Who?' else 'Kept'} {words}")
        fill(path, lambda c: "Secret remark" if c["text"] == "Who?" else None, column="reason")
        repo.commit(path, **options)

    def has(words):
        files = files_in(repo.path).items()
        cells = (pl.read_parquet(d).rows() if p.suffix == ".parquet" else d for p, d in files)
        return any(words in str(each) for each in cells)

    repo.init(kind="text" if declared else None)
    commit("id,text", "r1,Who?", "r2,Where?")
    sheets = repo.assign(["ann1", "ann2"], pilot=2).sheets
    repo.init(kind="text")
    for sheet, words in zip(sheets, ("street", "avenue"), strict=True):
        written(sheet.file, words)
    written(sheets[0].file, "lane", annotator="ann1")
    cli("review -o queue.xlsx")
    book = openpyxl.load_workbook("queue.xlsx")
    header, *lines = book.active.rows
    for line in lines:
        cells = {name.value: cell for name, cell in zip(header, line, strict=True)}
        start = "Secret" if cells["id"].value == "r1" else "Kept"
        cells["label"].value, cells["reason"].value = f"{start} road", f"{start} ruling"
    book.save("queue.xlsx")
    repo.commit("queue.xlsx", adjudicate=True)
    assert all(has(f"Secret {w}") for w in ("street", "avenue", "lane", "remark", "road", "ruling"))
    repo.erase("r1", reason="asked")
    assert not has("Secret")
    assert all(has(f"Kept {words}") for words in ("street", "avenue", "lane", "road", "ruling"))
    assert repo.verify(deep=True).ok


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_whole_folder_comes_back_with_what_stood_beside_its_sheets(project, cli, format):
    Path("g2.pdf").write_bytes(b"%PDF-\xff\xfe")
    project.add_guideline("g2", "g2.pdf")
    path = project.assign("ann1", rows=3, guideline="g2", format=format).sheets[0].file
    if format == "csv":
        pl.read_csv(path).with_columns(label=pl.lit("pos")).write_csv(path)
        with Path("batch1/instructions.txt").open("a") as instructions:
            instructions.write("Send it back by Friday.")
        with pytest.raises(InputError, match="holds no answers"):
            project.commit("batch1/instructions.txt")
    else:
        fill(path)
        Path("batch1").rename("returned")
    files = sorted(Path("batch1" if format == "csv" else "returned").iterdir())
    result = project.commit(*files)
    assert (result.votes, len(result.read)) == (3, 1)
    assert sum("came with the sheets" in note for note in result.notes) == len(files) - 1 > 0


def test_unsure_rows_go_to_somebody_new(project, commit):
    votes = [f"r{n},{name},{LABELS[n % 3]}" for n in range(3, 40) for name in PEOPLE]
    doubtful = ["r0,ann1,pos", "r0,ann2,neg", "r1,ann2,pos", "r1,ann3,neg", "r2,ann1,neu"]
    commit("id,annotator,label", *votes, *doubtful)
    assert project.assign(PEOPLE, "least", unsure=True, rows=2).rows == 2
    assert (ids_on("least/ann3.xlsx"), ids_on("least/ann1.xlsx")) == (["r0"], ["r1"])
    with pytest.raises(InputError, match="have voted on"):
        project.assign("ann1", unsure=True)
    assert project.assign("ann2", unsure=True).rows == 1


def label_studio(tasks):
    def answer(task):
        value = {"choices": [truth(task["data"])]}
        result = {"from_name": "sentiment", "to_name": "text", "type": "choices", "value": value}
        return {"completed_by": 1, "updated_at": "2025-03-01T10:00:00Z", "result": [result]}

    done = [t | {"id": n, "annotations": [answer(t)]} for n, t in enumerate(json.loads(tasks))]
    return json.dumps(done)


def prodigy(tasks):
    own = {"answer": "accept", "_input_hash": 1, "_task_hash": 2, "_view_id": "choice"}
    lines = map(json.loads, tasks.splitlines())
    return "\n".join(json.dumps(t | own | {"accept": [truth(t)]}) for t in lines)


def doccano(tasks):
    lines = enumerate(map(json.loads, tasks.splitlines()))
    return "\n".join(
        json.dumps(t | {"id": n, "label": [truth(t)], "Comments": []}) for n, t in lines
    )


@pytest.mark.parametrize("tool", [label_studio, prodigy, doccano])
def test_tasks_come_back_from_a_tool(project, write, tool):
    batch = project.assign(PEOPLE[:2], pilot=6, gold=0.3, format=tool.__name__)
    for sheet in map(Path, (each.file for each in batch.sheets)):
        assert "was " not in sheet.read_text()
        back = write(f"admin{sheet.suffix}", tool(sheet.read_text()))
        (progress,) = project.commit(back).batches
        assert project.commit(back).version is None
    assert [(s.returned, s.correct) for s in progress.sheets] == [(8, 2), (8, 2)]
    voters = query(project, "SELECT annotator, count(*) FROM votes GROUP BY 1 ORDER BY 1")
    assert voters == [("ann1", 6), ("ann2", 6)]
    assert "Read it twice." in Path("batch1/instructions.txt").read_text()


@pytest.mark.parametrize(
    ("kind", "written", "stored"),
    [
        ("ordinal", 3, "3"),
        ("number", 2.5, "2.5"),
        ("set", "joy, pride", '["joy","pride"]'),
        ("spans", '"parcel" THING', '[{"end":10,"label":"THING","start":4}]'),
        ("ranking", "b > a", '["b","a"]'),
        ("text", "On Monday", "On Monday"),
    ],
)
def test_every_kind_on_rows_without_ids(repo, commit, kind, written, stored):
    repo.init("answer", kind=kind)
    commit("text", *map(text_of, range(6)))
    for batch, options in (("one", {"pilot": 3}), ("two", {"pilot": 3, "gold": 0.3})):
        repo.assign(["ann1", "ann2"], batch, **options)
        sheets = [fill(path, lambda _: written, column="answer") for path in Path(batch).iterdir()]
        (progress,) = repo.commit(*sheets).batches
        assert progress.overlap.rows == 3
        known = query(repo, "SELECT id, label FROM votes LIMIT 1")
        repo.commit(pl.DataFrame(known, ["id", "answer"], orient="row"), adjudicate=True)
    assert [each.correct for each in progress.sheets] == [1, 1]
    assert list(labels(repo).values()) == [stored] * 6


def test_answers_are_shown_in_either_order_and_votes_say_which(repo):
    repo.init(kind="preference")
    chats = [[{"role": "user", "content": f"Question {n}"}] for n in range(20)]
    rows = {"id": list(map(str, range(20))), "prompt": chats}
    repo.commit(pl.DataFrame(rows | {"response_a": "good", "response_b": "bad"}))
    repo.assign("ann1", "b")
    lines = read(fill("b/ann1.xlsx", lambda cells: "a" if cells["answer_a"] == "good" else "B"))
    assert repo.commit("b/ann1.xlsx").warnings == ()
    shown = {
        line["prompt"].removeprefix("user: Question "): "a" if line["answer_a"] == "good" else "b"
        for line in lines
    }
    assert Counter(shown.values()) == {"a": 10, "b": 10}
    assert set(labels(repo).values()) == {"a"}
    assert dict(query(repo, "SELECT id, shown_first FROM label_events")) == shown

    for first, second, winner in (("good", "bad", "A"), ("bad", "good", "B")):
        judged = {"id": ["0"], "response_a": first, "response_b": second, "winner": winner}
        repo.commit(pl.DataFrame(judged), annotator="judge", annotator_kind="model")
    votes = "SELECT label, shown_first FROM label_events WHERE annotator = 'judge'"
    assert query(repo, votes) == [("a", "a"), ("a", "b")]


@pytest.mark.parametrize(
    "options",
    [
        {"to": []},
        {"to": ["ann1", "ann1"]},
        {"to": ["a/b", "a:b"]},
        {"to": "ann1", "overlap": 0.2},
        {"to": PEOPLE, "overlap": 20},
        {"to": PEOPLE, "pilot": 5, "rows": 5},
        {"to": PEOPLE, "format": "huggingface"},
    ],
)
def test_what_cannot_be_meant_is_refused(project, options):
    with pytest.raises(UsageError):
        project.assign(**options)
    assert not project.batches() and not Path("batch1").exists()


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx", "rows.parquet", "rows.jsonl"])
def test_a_declared_task_has_its_column_before_any_label(repo, commit, name):
    repo.init("topic", labels=["late", "lost"])
    commit("id,text", "1,Where is it?")
    repo.export(name)
    assert "topic" in repo.commit(name).read[0].columns["label"]
    assert len(repo.log()) == 1 and repo.hash(name).versions == ("v1",)


def test_locked_rows_go_out_only_when_they_are_asked_for(repo, commit):
    commit("id,text,split", "1,one,train", "2,two,test", "3,three,")
    repo.lock("test")
    usual = repo.assign("ann1", format="csv")
    assert sorted(pl.read_csv(usual.sheets[0].file)["text"]) == ["one", "three"]
    assert (usual.notes, usual.warnings) == (("Left out 1 row under a lock.",), ())
    asked = repo.assign("ann1", where="split = 'test'")
    assert asked.rows == 1
    assert asked.warnings[0].startswith("1 of the rows are locked")
