import importlib.util
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lineage
from lineage.errors import InputError, LineageError
from lineage.quality.audit import sources, text_model
from lineage.quality.audit.confident_learning import find_noise
from lineage.quality.audit.ngrams import features, prepared
from tests.support import check_schema

FILTERS = {
    "confident-learning": "confident_learning",
    "noise-rate": "prune_by_noise_rate",
    "both": "both",
}
LABELS = ["id,text,label", *(f"{n},<b>t{n},{'ab'[n % 2]}" for n in range(12))]
# Row 0 is labelled a, and looks like b.
CHANCES = pl.DataFrame({"id": range(12), "a": [0.05, *[0.1, 0.9] * 5, 0.1]}).with_columns(
    b=1 - pl.col("a")
)


def test_the_flags_are_cleanlabs_on_the_noisy_rows(repo, real_data):
    folder = real_data / "predictions"
    repo.commit(folder / "noisy_labels.csv")
    answers = pl.read_csv(folder / "noisy_answers.csv", infer_schema=False)
    for (method, theirs), count in zip(FILTERS.items(), (46, 63, 59), strict=True):
        report = repo.audit(folder / "noisy_probabilities.csv", method=method)
        flagged = answers.filter(pl.col(f"cleanlab_{theirs}") == "1")["id"]
        assert (set(report.suspects["id"]), report.suspect_count) == (set(flagged), count)


def test_random_cases_agree_with_cleanlab():
    from cleanlab.count import compute_confident_joint, get_confident_thresholds
    from cleanlab.filter import find_label_issues

    for seed in range(12):
        rng = np.random.default_rng(seed)
        width, count = rng.integers(2, 7), rng.integers(150, 500)
        true = rng.choice(width, count, p=rng.dirichlet(np.full(width, 8)))
        labels = np.where(rng.random(count) < 0.15, rng.integers(width, size=count), true)
        chances = np.exp(rng.normal(size=(count, width)) + 2 * np.eye(width)[true])
        chances /= chances.sum(axis=1, keepdims=True)
        joint = compute_confident_joint(labels, chances)
        for method, theirs in FILTERS.items():
            noise = find_noise(labels, chances, method)
            # Equal remainders may round either way, so the oracle prunes by our counts.
            given = None if method == "confident-learning" else noise.joint
            flags = find_label_issues(
                labels, chances, filter_by=theirs, confident_joint=given, n_jobs=1
            )
            assert (noise.suspect == flags).all()
        assert noise.thresholds == pytest.approx(get_confident_thresholds(labels, chances))
        assert np.abs(noise.joint - joint).max() <= 1
        counts = compute_confident_joint(labels, chances, calibrate=False)
        remainders = counts * np.bincount(labels)[:, None] % counts.sum(axis=1, keepdims=True)
        for ours, line, left in zip(noise.joint, joint, remainders, strict=True):
            assert len(set(left[ours != line])) <= 1
            assert ours.sum() == line.sum()


def test_the_command_reports_and_records(cli, commit, repo):
    commit(*LABELS)
    CHANCES.write_csv("p.csv")
    report = cli.json("audit --probabilities p.csv --record -m first -o suspects.csv")
    assert Path("suspects.csv").read_text() == "id,label,suggested,score\n0,a,b,0.9\n"
    assert report["joint"] == [[5, 0], [1, 6]]
    assert report["noise_matrix"] == [[1, 0], [1 / 7, 6 / 7]]
    assert [each["threshold"] for each in report["classes"]] == pytest.approx([4.55 / 6, 0.9])
    assert report["noise_rate"] == pytest.approx(1 / 12)
    assert repo.audit("p.csv", record=True).recorded.id == report["recorded"]["id"]
    assert repo.audit("p.csv", method="both", record=True, dry_run=True).recorded.id is None
    _, manifest = sorted((repo.path / "manifests").iterdir())
    check_schema(json.loads(manifest.read_text()), "manifest.json")

    assert "1 suspect in 12 rows" in cli("audit --probabilities p.csv -o report.html").stdout
    assert "&lt;b&gt;t0" in Path("report.html").read_text()


def test_columns_are_known_by_the_names_that_eval_knows(commit, repo):
    commit(*LABELS)
    for spelling in ("prob_{}", "{}_score", "P{}", "pred_{}"):
        given = CHANCES.rename({name: spelling.format(name) for name in "ab"})
        given = given.with_columns(pred_label=pl.lit("a"))
        assert repo.audit(given).suspects.rows() == [("0", "a", "b", 0.9)]
        assert repo.evaluate(given, resamples=0).read[0].columns["probabilities"] == tuple(
            given.columns[1:3]
        )


def test_what_is_missing_or_undefined_is_said(cli, commit, repo, monkeypatch):
    commit(*LABELS)
    partial = repo.audit(CHANCES.with_columns(pl.col("id").replace(11, 99)))
    assert (partial.rows, partial.left_out) == (11, 1)
    assert "leaves out '11'" in partial.warnings[0]
    assert "lacks: '99'" in partial.warnings[1]
    with pytest.raises(InputError, match="none of the labelled rows"):
        repo.audit(CHANCES.with_columns(pl.col("id") + 100))
    assert repo.audit(CHANCES.drop("b")).suspects["id"].to_list() == ["0"]
    alone = cli.json(["audit", "--where", "label = 'a'", "-o", "report.html"])
    assert (alone["undefined"], alone["noise_rate"]) == ("every row has the label 'a'", None)
    with pytest.raises(InputError, match="no audit to record"):
        repo.audit(CHANCES, where="label = 'a'", record=True)
    monkeypatch.setattr(sources, "MAX_MODEL_CELLS", 20)
    with pytest.raises(InputError, match="limits"):
        repo.audit()
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(LineageError, match="`audit` extra"):
        repo.audit()


def test_ngrams_are_counted_within_each_text():
    texts = ["abab", "", "猫 と\n犬", "A\0b"]
    found = features(prepared(pl.DataFrame({"text": texts})))
    for line, text in zip(found.toarray(), texts, strict=True):
        padded = f" {' '.join(text.lower().split())} " if text else " "
        grams = [padded[i : i + n] for n in range(1, 5) for i in range(len(padded) - n + 1)]
        counts = sorted(map(grams.count, set(grams)))
        assert np.sort(line[line > 0]) == pytest.approx(1 + np.log(counts))


def scripts():
    rng = np.random.default_rng(0)
    letters = {"latin": "abcdefgh ", "han": "山川天地人日月火水", "bengali": "কখগঘচছজঝ "}
    rows = [(name, rng.choice(list(some), 25)) for name, some in letters.items() for _ in range(30)]
    return pl.DataFrame(
        [(f"r{n}", "".join(text), name) for n, (name, text) in enumerate(rows)],
        ["id", "text", "label"],
        orient="row",
    )


def test_the_model_reads_any_script_and_lets_no_copy_vouch_for_another(tmp_path, monkeypatch):
    wrong = "山川天地人日月火水xyzzy山川山川天地人人人日月月火"
    more = [(f"copy{n}", wrong + "水" * n, "latin") for n in range(5)]
    more += [("rare", "something else", "greek"), ("blank", " ", "han")]
    slips = scripts().with_columns(pl.col("label").shift(2, fill_value="bengali"))
    rows = pl.concat([slips, pl.DataFrame(more, ["id", "text", "label"], orient="row")])
    monkeypatch.setattr(text_model, "_BATCH_CHARACTERS", 300)
    reports = []
    for name, ordered in {"a": rows, "b": rows.reverse()}.items():
        repo = lineage.open(tmp_path / name)
        repo.commit(ordered)
        reports.append(repo.audit())
    assert reports[0] == reports[1]
    assert reports[0].suspects.equals(reports[1].suspects)
    suggested = dict(reports[0].suspects.select("id", "suggested").rows())
    right = dict(scripts()[[0, 1, 30, 31, 60, 61], ["id", "label"]].rows())
    assert {id: name for id, name in suggested.items() if "copy" not in id} == right
    assert reports[0].accuracy == pytest.approx(1 - (6 + 5) / 95)
    assert reports[0].left_out == 2
    assert repo.audit(threshold=0).accuracy > reports[0].accuracy


def test_a_class_that_is_one_chain_of_near_duplicates_is_not_doubted(repo):
    templates = {"late": "where is my parcel {}", "broken": "item {} came in pieces"}
    rows = [(text.format(n * 7919), label) for label, text in templates.items() for n in range(40)]
    repo.commit(pl.DataFrame(rows, ["text", "label"], orient="row"))
    report = repo.audit()
    assert (report.rows, report.suspect_count, report.accuracy) == (80, 0, 1)
    assert "Chains of near-duplicates" in report.warnings[0]


def test_a_sample_smaller_than_a_fold_still_judges_every_row(repo, monkeypatch):
    repo.commit(scripts())
    monkeypatch.setattr(text_model, "_MOST_CHARACTERS", 1)
    monkeypatch.setattr(text_model, "_SAMPLED_OF_EACH_CLASS", 6)
    report = repo.audit(threshold=0)
    assert (report.rows, report.accuracy) == (90, 1)


def test_pairs_are_judged_by_how_their_texts_compare(repo):
    texts = scripts()["text"]
    alike = pl.int_range(90, eager=True) % 2 == 0
    pairs = pl.DataFrame({"id": range(90), "text_a": texts, "label": alike})
    pairs = pairs.with_columns(pl.col("label") ^ (pl.col("id") < 4))
    repo.commit(pairs.with_columns(text_b=texts.zip_with(alike, texts.str.reverse())))
    assert sorted(repo.audit().suspects["id"]) == ["0", "1", "2", "3"]
