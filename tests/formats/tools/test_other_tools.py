from datetime import datetime

import polars as pl

SPAN = '[{"end":4,"label":"NAME","start":0}]'


def prodigy(number, answer="accept", **fields):
    return {
        "text": f"Rina {number}",
        "_input_hash": number,
        "_task_hash": 0,
        "answer": answer,
    } | fields


def test_prodigy_choices(repo, write_json, events):
    shared = {
        "config": {"choice_style": "multiple"},
        "_annotator_id": "r-a",
        "_timestamp": 1743429900,
    }
    answers = [("accept", ["a"]), ("accept", []), ("reject", ["a"]), ("ignore", [])]
    lines = [
        prodigy(n, verdict, accept=picked, **shared) for n, (verdict, picked) in enumerate(answers)
    ]
    result = repo.commit(write_json("a.jsonl", lines))
    assert result.rows == 4
    assert "Not counted as votes: 1 rejected answer, 1 ignored answer." in result.notes
    assert events() == [("0", "r-a", '["a"]'), ("1", "r-a", "[]")]
    assert events("DISTINCT labelled_at::TIMESTAMP") == [(datetime(2025, 3, 31, 14, 5),)]


def test_prodigy_asks_yes_or_no_of_each_label(repo, write_json):
    highlighted = {"spans": [{"start": 0, "end": 4}], "_view_id": "classification"}
    lines = [prodigy(1, label="SPAM", **highlighted), prodigy(2, "reject", label="SPAM")]
    repo.commit(write_json("a.jsonl", lines))
    repo.commit(write_json("a.jsonl", [prodigy(1, "reject", label="URGENT")]))
    assert repo.read().drop("text").to_dicts() == [
        {"id": "1", "label": "yes", "URGENT": "no"},
        {"id": "2", "label": "no", "URGENT": None},
    ]


def test_prodigy_spans(repo, write_json):
    spans = [{"start": 0, "end": 4, "label": "NAME", "token_start": 0}]
    lines = [
        prodigy(1, spans=spans, _view_id="ner_manual", meta={"id": "r1"}),
        prodigy(2, _view_id="ner_manual", meta={"id": "r2"}),
        prodigy(3, "reject", spans=spans, _view_id="ner", meta={"id": "r3"}),
    ]
    assert "suggested span" in repo.commit(write_json("a.jsonl", lines)).warnings[0]
    assert repo.read().drop("text").rows() == [("r1", SPAN), ("r2", "[]"), ("r3", None)]


def test_doccano_names_the_annotator_by_the_file(repo, commit, write, write_json, events):
    commit("id,text", "r1,Late… again", "r2,fine")
    rina = write("rina.csv", "id,text,label,Comments\n1,Lateâ€¦ again,b#a,\n2,fine,,\n")
    sumon = write_json("sumon.jsonl", [{"id": 7, "text": "fine", "label": ["C#"], "Comments": []}])
    assert repo.commit(rina, sumon).counts.added == 0
    repo.commit(sumon, annotator="tania")
    assert events() == [
        ("r1", "rina", '["a","b"]'),
        ("r2", "sumon", '["C#"]'),
        ("r2", "tania", '["C#"]'),
    ]


def test_doccano_files_of_one_project_share_their_rows(repo, write):
    files = [
        write(f"{name}.csv", f"id,text,label,Comments\n1,{text},x,\n2,fine,y,\n")
        for name, text in (("a", "Late againâ€¦ third time"), ("b", "Late again… third time"))
    ]
    assert repo.commit(*files).votes == 4
    assert repo.read().rows() == [("1", "Late again… third time", "x"), ("2", "fine", "y")]


def test_doccano_spans_of_a_shared_project(repo, write_json, events):
    entity = {"id": 3, "label": "NAME", "start_offset": 0, "end_offset": 4}
    for fields in ({"label": [[0, 4, "NAME"]]}, {"entities": [entity], "relations": []}):
        repo.commit(
            write_json("all.jsonl", [{"id": 1, "text": "Rina"} | fields | {"Comments": []}])
        )
        assert events("kind, label") == [("set", SPAN)]


def test_a_sheet_that_only_looks_like_doccano(repo, write, events):
    repo.commit(write("a.csv", "id,text,label,Comments\n1,a,x#y,hm\n"), format="csv")
    repo.commit(write("b.csv", "id,text,label,Comments\n1,a,z,hm\n"))
    assert events("kind, label") == [("set", "x#y"), ("set", "z")]


ARGILLA = {
    "id": "007",
    "status": "completed",
    "text": "good",
    "label.responses": ["pos", "neg", "neg"],
    "label.responses.users": ["u1", "u2", "u3"],
    "label.responses.status": ["submitted", "draft", "discarded"],
    "label.suggestion": "neg",
    "label.suggestion.agent": "m1",
}


def test_argilla_flat(repo, write_json, events):
    notes = repo.commit(write_json("a.json", [ARGILLA])).notes
    assert "Not counted as votes: 1 draft answer, 1 discarded answer." in notes
    assert repo.commit(pl.DataFrame([ARGILLA]), with_predictions=True).votes == 2
    assert events("DISTINCT annotator, annotator_kind, label") == [
        *(("m1", "model", "neg"), ("u1", "person", "pos"))
    ]
    assert repo.read().rows() == [("007", "good", "pos")]


def test_argilla_nested_warns_of_its_lost_statuses(repo, commit, write_json):
    commit("id,text", "r1,Rina")
    responses = {
        "topics": [{"value": ["a"], "user_id": "u1"}],
        "names": [{"value": [{"start": 0, "end": 4, "label": "NAME"}], "user_id": "u1"}],
    }
    generated = "0a1b2c3d-0000-4000-8000-000000000001"
    record = {"id": generated, "fields": {"body": "Rina"}, "responses": responses}
    assert "status" in repo.commit(write_json("a.json", [record])).warnings[0]
    assert repo.read().rows() == [("r1", "Rina", '["a"]', SPAN)]


def mturk(write, answers, *rows):
    header = (
        f"HITId,WorkerId,AssignmentStatus,SubmitTime,Input.key,Input.text,{answers},Approve,Reject"
    )
    lines = [
        f"H{n},W{n},{status},Mon Mar 31 07:05:00 PDT 2025,k{n},t{n},{cells}"
        for n, (status, cells) in enumerate(rows)
    ]
    return write("batch.csv", "\n".join([header, *lines]))


def test_mturk(repo, write, events):
    rows = (
        ("Approved", "pos,thanks"),
        ("Submitted", "neg"),
        ("Rejected", "pos,"),
        ("Submitted", "pos,,,spam"),
    )
    result = repo.commit(mturk(write, "Answer.tone.label,Answer.comments", *rows), id="Input.key")
    assert result.rows == 4
    assert "Not counted as votes: 2 rejected answers." in result.notes
    assert events("id, annotator, task, label, hour(labelled_at::TIMESTAMP)") == [
        *(("k0", "W0", "label", "pos", 14), ("k1", "W1", "label", "neg", 14))
    ]


def test_mturk_forms_in_either_shape(repo, write):
    columns = "Answer.tone.pos,Answer.tone.neg,Answer.stars"
    repo.commit(mturk(write, columns, ("Approved", "false,true,4")))
    assert repo.read().select("tone", "stars").rows() == [("neg", 4)]
    form = '"[{""tone"":{""pos"":false,""neg"":true},""stars"":4}]"'
    assert repo.hash(mturk(write, "Answer.taskAnswers", ("Approved", form))).versions == ("v1",)


def test_toloka(repo, write, events):
    lines = [
        "INPUT:query INPUT:page OUTPUT:fits GOLDEN:fits "
        "ASSIGNMENT:task_id ASSIGNMENT:worker_id ASSIGNMENT:status",
        "q1 p1 yes no t1 w1 APPROVED",
        "q1 p1 no no t1 w2 REJECTED",
        "      ",
        "q2 p2 no  t2 w1 SUBMITTED",
    ]
    result = repo.commit(write("a.tsv", "\n".join(lines).replace(" ", "\t")))
    assert "Not counted as votes: 1 rejected answer." in result.notes
    assert result.read[0].columns["text"] == ("query", "page")
    assert events("id, kind, label") == [
        ("t1", "gold", "no"),
        ("t1", "vote", "yes"),
        ("t2", "vote", "no"),
    ]
    assert repo.read()["label"].to_list() == ["yes", "no"]


def test_sagemaker(repo, write_json):
    entities = {"annotations": {"entities": [{"startOffset": 0, "endOffset": 4, "label": "NAME"}]}}
    by_person = {"human-annotated": "yes", "creation-date": "2025-03-31T14:05:00.1"}
    lines = [
        {
            "source": "Rina",
            "tone": 0,
            "tone-metadata": by_person | {"class-name": "joy"},
            "topic": [5, 1],
            "topic-metadata": by_person | {"class-map": {"1": "b", "5": "a"}},
            "names": entities,
            "names-metadata": by_person,
        },
        {"source": "b", "tone": 1, "tone-metadata": {"class-name": "sad", "human-annotated": "no"}},
        {"source": "c", "tone-metadata": {"failure-reason": "expired"}},
    ]
    assert (
        "Not counted as votes: 1 failed answer."
        in repo.commit(write_json("a.manifest", lines)).notes
    )
    assert repo.read().drop("id").rows() == [
        *(("Rina", "joy", '["a","b"]', SPAN), ("b", None, None, None), ("c", None, None, None))
    ]
    repo.commit("a.manifest", with_predictions=True)
    assert repo.read()["tone"].to_list() == ["joy", "sad", None]


def test_a_tools_column_names_do_not_claim_the_stores_own(repo, commit, write_json):
    commit("id,text,user_id,accept", "007,good,the author,maybe")
    repo.commit(write_json("a.json", [ARGILLA]))
    repo.commit(write_json("a.jsonl", [prodigy(1, id="007", accept=["pos"], _annotator_id="a")]))
    assert commit("id,user_id,accept", "007,another,no").counts.attributes_edited == 1
    assert repo.read().rows() == [("007", "good", "another", "no", "pos")]


def test_argilla_responses_by_user(repo, write_json, events):
    responses = [
        {"user_id": "u1", "values": {"tone": {"value": "pos"}}, "status": "submitted"},
        {"user_id": "u2", "values": {"tone": {"value": "neg"}}, "status": "draft"},
    ]
    record = {"external_id": "r1", "fields": {"text": "a"}, "responses": responses}
    assert not repo.commit(write_json("a.json", [record])).warnings
    assert events() == [("r1", "u1", "pos")]


def test_a_piped_export_is_recognised_though_its_format_is_named(repo, cli, write_json):
    path = write_json("a.jsonl", [prodigy(1, "reject", label="SPAM")])
    assert (
        "looks like an export of Prodigy" in cli("commit a.jsonl --format jsonl --dry-run").stdout
    )
    cli("commit - --format jsonl", input=path.read_text())
    assert repo.read()["label"].to_list() == ["no"]


def test_a_string_in_a_lists_place_is_not_read_letter_by_letter(write_json, refused):
    printed = {name: str(value) for name, value in ARGILLA.items()}  # as pandas writes lists to CSV
    uneven = ARGILLA | {"label.responses": ["pos"]}
    for record in (printed, uneven, prodigy(1, accept="pos"), prodigy(1, accept={"text": "a"})):
        assert "another shape" in refused(write_json("a.jsonl", [record]))


def test_doccano_counts_an_emoji_as_two_characters(repo, write_json):
    lines = [
        {"id": 1, "text": "😀 Acme ships late", "label": [[3, 7, "ORG"]], "Comments": []},
        {"id": 2, "text": "😀 late", "label": [[0, 1, "ORG"]], "Comments": []},
    ]
    assert "1 answer counted an emoji" in repo.commit(write_json("all.jsonl", lines)).warnings[0]
    assert repo.read()["label"].to_list() == [
        *('[{"end":6,"label":"ORG","start":2}]', '[{"end":1,"label":"ORG","start":0}]')
    ]


def test_mturks_blank_field_is_no_label(repo, write, events):
    repo.commit(mturk(write, "Answer.tone", ("Approved", "{}"), ("Approved", "pos")))
    assert events() == [("H1", "W1", "pos")]


def test_tolokas_verdicts_and_objects(repo, write, events):
    lines = [
        "INPUT:text OUTPUT:tone OUTPUT:words ASSIGNMENT:worker_id ACCEPT:verdict",
        r'a pos {"label":"X"\,"offset":0\,"length":1} w1 +',
        "a neg  w2 -",
    ]
    result = repo.commit(write("a.tsv", "\n".join(lines).replace(" ", "\t")))
    assert "left out: 'words (1)'" in result.warnings[0]
    assert events("annotator, task, label") == [("w1", "label", "pos")]
