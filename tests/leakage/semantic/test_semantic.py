import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from lineage import InputError, LineageError, NotFoundError
from lineage.leakage.semantic import nearest as semantic
from lineage.leakage.semantic.embeddings import Embedder
from lineage.leakage.semantic.nearest import SemanticMatcher
from tests.leakage.tiny_model import WORDS, tiny_model

pytest.importorskip("onnxruntime")
hub = pytest.importorskip("huggingface_hub")


def sentences(count, seed):
    chance = random.Random(seed)
    return [" ".join(chance.sample(WORDS[1:], chance.randint(3, 9))) for _ in range(count)]


ROWS, CORPUS = sentences(30, 1), sentences(100, 2)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    return tiny_model(tmp_path / "model")


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the model is run on."""
    texts, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, new: texts.extend(new) or embed(self, new))
    return texts


def neighbours(rows=ROWS, corpus=CORPUS, batch=1000, model="model", top_k=3, **options):
    matcher = SemanticMatcher(pl.Series(rows, dtype=pl.String), model, top_k, **options)
    for start in range(0, len(corpus), batch):
        matcher.add(pl.Series(corpus[start : start + batch], dtype=pl.String))
    return matcher.neighbours()


def cosines(table, rows, corpus):
    def vectors(texts):
        means = np.array([table[[WORDS.index(w) for w in t.split()]].mean(axis=0) for t in texts])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    return vectors(rows) @ vectors(corpus).T


@pytest.mark.parametrize("batch", [2, 33, 1000])
def test_neighbours_are_those_of_the_whole_matrix(table, batch, monkeypatch):
    monkeypatch.setattr(semantic, "_ROWS_AT_ONCE", 7)
    found, expected = neighbours(batch=batch), cosines(table, ROWS, CORPUS)
    assert found["other"].to_list() == np.argsort(-expected)[:, :3].ravel().tolist()
    assert found["cosine"].to_numpy() == pytest.approx(
        expected[found["row"], found["other"]], abs=2e-5
    )
    assert found["text"].to_list() == [CORPUS[other] for other in found["other"]]


def test_blank_texts_keep_their_numbers_and_ties_go_to_the_earlier():
    found = neighbours(
        [None, " ", "w1 w2"], ["", None, "w9", "w1 w2", "w1 w2", "w1 w2"], 2, top_k=2
    )
    assert found.select("row", "other", "cosine").rows() == [(2, 3, 1.0), (2, 4, 1.0)]


@pytest.mark.parametrize(("rows", "corpus"), [([], ["w1"]), (["w1"], []), (["w1"], [None])])
def test_nothing_to_compare(rows, corpus):
    assert neighbours(rows, corpus).is_empty()


def test_within_one_dataset_no_row_is_its_own_neighbour():
    found = neighbours(ROWS[:3], ROWS[:3], top_k=5, within=True)
    assert sorted(found.select("row", "other").rows()) == [
        (a, b) for a in range(3) for b in range(3) if a != b
    ]


def test_carried_columns_come_back_with_their_text():
    matcher = SemanticMatcher(pl.Series(["w1 w2"]), "model", 1)
    matcher.add(pl.Series(["w7", None]), pl.DataFrame({"id": ["a", "b"]}))
    matcher.add(pl.Series([None, "w2 w1"]), pl.DataFrame({"id": ["c", "d"]}))
    assert matcher.neighbours().select("other", "id").rows() == [(3, "d")]


def test_a_model_may_ask_for_its_first_token(write):
    write("model/1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    assert neighbours(["w1 w2 w3"], ["w3 w2 w1", "w1 w9"], top_k=1).row(0)[1:3] == (1, 1.0)


def test_each_text_is_embedded_once_for_each_model(embedded, tmp_path):
    first = neighbours(corpus=CORPUS + CORPUS, batch=60)
    assert sorted(embedded) == sorted({*ROWS, *CORPUS})
    embedded.clear()
    assert neighbours(corpus=CORPUS + CORPUS).equals(first)
    assert embedded == []
    other = tiny_model(tmp_path / "model", seed=1)
    assert neighbours(top_k=1)["other"].to_list() == cosines(other, ROWS, CORPUS).argmax(1).tolist()


def test_a_store_holds_its_own_cache(repo, commit, tmp_path):
    neighbours(store=repo.path)
    assert not repo.path.exists()
    shutil.rmtree(tmp_path / "user" / "lineage")
    commit("id,text,label", "1,w1,a")
    neighbours(store=repo.path)
    assert list(repo.path.glob("cache/embeddings/*/*.vectors"))
    assert not (tmp_path / "user" / "lineage").exists()
    assert repo.verify(deep=True).problems == ()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:],
        lambda data: data[8:16] + data[:8] + data[16:],
    ],
)
def test_a_damaged_cache_only_costs_time_once(damage, embedded, tmp_path):
    expected = neighbours()
    for path in (tmp_path / "user").rglob("*.vectors"):
        path.write_bytes(damage(path.read_bytes()))
    embedded.clear()
    assert neighbours().equals(expected)
    assert embedded
    embedded.clear()
    neighbours()
    assert embedded == []


def test_a_cache_that_cannot_be_written_is_done_without(write):
    write("user", "a file where the folder should be")
    assert neighbours().height == 3 * len(ROWS)


def test_runs_can_share_a_cache():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda batch: neighbours(batch=batch), [10, 20, 30, 40]))
    assert all(each.drop("cosine").equals(results[0].drop("cosine")) for each in results)


def test_a_missing_extra_names_the_way_out(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(LineageError, match=r"onnxruntime(.|\n)*`semantic` extra"):
        neighbours()


def test_a_folder_without_a_model():
    with pytest.raises(NotFoundError, match=r"tokenizer\.json"):
        neighbours(model="./nowhere")


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "sentence_bert_config.json"])
def test_a_damaged_model(write, name):
    write(f"model/{name}", "nonsense")
    with pytest.raises(InputError, match="the model 'model' cannot be used"):
        neighbours()


def fetched(model, name):
    try:
        hub.hf_hub_download(model, name)
    except Exception as error:
        pytest.skip(f"{model} cannot be fetched: {error}")
    return model


@pytest.fixture
def english():
    return fetched("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def test_published_weights_give_the_vectors_of_their_onnx_export(english, tmp_path):
    source = fetched("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    (tmp_path / "weights").mkdir()
    for name in ("model.safetensors", "config.json", "tokenizer.json"):
        shutil.copy(hub.hf_hub_download(source, name), tmp_path / "weights")
    texts = ["Hello", "A longer text, so that the shorter ones are padded.", "How do I pay?"]
    expected = Embedder(english).embed(texts)
    assert Embedder("weights").embed(texts) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("text", "script"),
    [("আমার কার্ড কোথায়?", "Bengali"), ("Где моя карта?", "Cyrillic"), ("我的卡在哪里", "Chinese")],
)
def test_a_script_that_the_model_cannot_read_is_refused(english, text, script):
    with pytest.raises(InputError, match=f"cannot read the script of 1 text .{script}"):
        neighbours([text, "Where is my card?"], model=english)


def test_a_stray_text_that_the_model_cannot_read_is_left_out_with_a_warning(repo):
    rows = pl.DataFrame({"text": [*ROWS, "আমার কার্ড"]})
    report = repo.leak(rows, against=pl.DataFrame({"text": ["টাকা নেই"]}), semantic="model")
    assert report.pair_count == 0
    assert any("the script of 2 texts (Bengali)" in warning for warning in report.warnings)


def test_the_model_is_not_given_a_template(repo, embedded):
    opening = " ".join(WORDS[1:])
    messages = [
        " ".join(WORDS[n] + "abcdefghijklmn"[n] * 9 for n in (m, m + 1)) for m in (1, 3, 5, 7, 9)
    ]
    repo.dupes(pl.DataFrame({"text": [f"{opening} {each}" for each in messages]}), semantic="model")
    assert sorted(embedded) == messages


def test_a_real_model_finds_paraphrases(english):
    rows = ["How do I reset my password?", "The cat sat on the mat."]
    corpus = ["A kitten was sitting on a rug.", "Shares fell. " * 500, "I forgot my login password"]
    found = neighbours(rows, corpus, model=english)
    assert found["other"].gather_every(3).to_list() == [2, 0]
    assert (found["cosine"] > 0.5).to_list() == [True, False, False] * 2


def test_leak_and_dupes_report_paraphrases(cli, write, tmp_path):
    """The tiny model takes a text's mean, so the same words in another order mean the same."""
    tiny_model(tmp_path / "model")
    write("a.csv", "id,text,split\n1,w1 w22 w33,x\n2,w33 w1 w22,x\n3,w22 w33 w1,y\n4,w7 w8 w9,y\n")
    write("c.csv", "id,text\nc,w9 w7 w8 w7 w9 w8\n")

    def pairs(command):
        found = cli.json(f"{command} --semantic --model model --cosine 0.99 --limit 9")["pairs"]
        assert (
            "with model, at a cosine of 0.85." in cli(f"{command} --semantic --model model").stdout
        )
        assert all(pair["kind"] == "semantic" and pair["cosine"] > 0.99 for pair in found)
        return {(pair["id"], pair.get("other_id") or pair["corpus_id"]) for pair in found}

    assert pairs("leak a.csv --against c.csv") == {("4", "c")}
    assert pairs("dupes a.csv") == {("2", "1"), ("3", "1"), ("3", "2")}
    assert pairs("dupes a.csv --across split") == {("3", "1"), ("3", "2")}
