import json
import re
from pathlib import Path

import polars as pl
import pyarrow
import pytest


@pytest.mark.parametrize("column", ["split", "Split"])
@pytest.mark.parametrize(
    "names",
    [
        {"train": "train", "test": "test", None: "unassigned"},
        {"dev-1": "dev_1_2", "dev_1": "dev_1", "test_matched": "test_matched", "../x": "_x"},
        {"Test": "Test_2", "test": "test", "all": "all_2", "পরখ": "পরখ"},
        {str(number): str(number) for number in range(25)},
    ],
)
def test_each_value_is_a_split_of_its_own(repo, column, names):
    ids = [f"r{number}" for number in range(len(names))]
    repo.commit(pl.DataFrame({"id": ids, "text": ids, column: list(names)}))
    repo.export("hf", format="huggingface")
    splits = json.loads(Path("hf/dataset_dict.json").read_text())["splits"]
    assert all(re.fullmatch(r"\w+", name) for name in splits)
    shards = {name: Path("hf", name, "data-00000-of-00001.arrow") for name in splits}
    held = {n: pyarrow.ipc.open_stream(p).read_all()["id"].to_pylist() for n, p in shards.items()}
    assert held == {name: [id] for name, id in zip(names.values(), ids, strict=True)}
    assert repo.hash("hf").versions == ("v1",)


@pytest.mark.parametrize("options", [{"columns": ["text"]}, {"mask_pii": True}])
def test_the_splits_outlast_a_choice_of_columns(repo, commit, options):
    commit("id,text,split,shop", "1,a,train,x", "2,b,test,y")
    repo.export("hf", format="huggingface", **options)
    test = pyarrow.ipc.open_stream("hf/test/data-00000-of-00001.arrow").read_all()
    assert test.to_pylist() == [{"id": "2", "text": "b", "split": "test"}]
