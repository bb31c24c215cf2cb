import random

import polars as pl

from lineage.history.commit.rows.text_forms import form_hash, start_hash

PIECES = ["a", "word ", "a longer run of words", " ", "\r\n", "\n", "_x000D_", "_", "'", "=", "’"]
PIECES += ["é", "e\u0301", "\u0301", "\u0323", "ａ", "\u00a0", "\ufeff", "²", "ﬁ", "\t"]


def test_texts_of_one_form_have_one_start():
    chance = random.Random(0)
    texts = pl.Series("".join(chance.choices(PIECES, k=chance.randrange(12))) for _ in range(5000))
    copies = [texts.str.normalize(form) for form in ("NFC", "NFKD")]
    copies += [" " + texts, texts + " ", "'" + texts, texts.str.replace_all("\n", "_x000D_\n")]
    cells = pl.concat([texts, *copies, pl.Series([None], dtype=pl.String)]).to_frame("text")
    hashes = cells.select(form_hash(["text"]), start_hash(["text"]))
    assert hashes.n_unique() == hashes["form"].n_unique()
    assert hashes["start"].n_unique() > len(texts) / 2
