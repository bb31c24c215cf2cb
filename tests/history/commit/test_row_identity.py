import random
from itertools import permutations
from unicodedata import normalize

import polars as pl
import pytest

import lineage
from lineage import InputError

LONG = "".join(f"line {n}\r\n" for n in range(4000))
COPIES = [
    ("Le café est tiède", normalize("NFD", "Le café est tiède")),
    ("বা\u09dcি", "বা\u09a1\u09bcি"),
    ("ガラスのドア１", "ｶﾞﾗｽのﾄﾞｱ1"),
    ("good", " good\u00a0\n"),
    ("-so bad", "'-so bad"),
    ("a\nb", "a\rb"),
    ("a\r\nb", "a_x000D_\nb"),
    ("it’s fine", "it’s fine".encode().decode("cp1252")),
    (LONG, LONG[:16_383]),
    (LONG, LONG[:32_767]),
    ("=so bad", "#NAME?"),
]


def sheet(*texts, **columns):
    return pl.DataFrame({"text": texts}).with_columns(
        pl.Series(name, cells if isinstance(cells, list) else [cells] * len(texts), pl.String)
        for name, cells in columns.items()
    )


def brief(cell):
    return ascii(cell)[:16]


class TestWithoutIds:
    @pytest.mark.parametrize(("text", "copy"), COPIES, ids=brief)
    @pytest.mark.parametrize("options", [{}, {"annotator": "rina"}, {"snapshot": True}], ids=str)
    def test_a_copy_is_the_stored_row(self, repo, text, copy, options):
        repo.commit(sheet("first", text))
        before = repo.read()
        repo.commit(sheet("first", copy, label=["a", "b"]), **options)
        assert repo.read().equals(before.with_columns(label=pl.Series(["a", "b"])))
        assert repo.commit(sheet("first", copy, label=["a", "b"]), **options).version is None

    @pytest.mark.parametrize(("text", "copy"), COPIES, ids=brief)
    def test_files_of_one_commit_in_any_order(self, tmp_path, text, copy):
        files = [
            sheet("first", each, label="x", annotator=brief(each[-9:])) for each in (text, copy)
        ]
        hashes = set()
        for number, order in enumerate(permutations(files)):
            repo = lineage.open(tmp_path / str(number))
            result = repo.commit(*order)
            hashes.add(result.dataset_hash)
            assert (result.rows, result.votes) == (2, 4)
            assert repo.read()["text"][1] == text or "ガ" in text or "ি" in text
            assert repo.verify(deep=True).ok
        assert len(hashes) == 1

    @pytest.mark.parametrize("copy", ["a", "a "])
    def test_a_file_with_ids_names_the_row_in_either_order(self, tmp_path, copy):
        for number, order in enumerate(permutations([sheet("a", id="7"), sheet(copy, label="x")])):
            repo = lineage.open(tmp_path / str(number))
            repo.commit(*order)
            assert repo.read().select("id", "text", "label").rows() == [("7", "a", "x")]

    def test_the_whole_text_repairs_a_row_that_was_stored_cut(self, repo):
        repo.commit(sheet(LONG[:16_383]))
        repo.commit(sheet(LONG))
        assert repo.read()["text"].to_list() == [LONG]

    def test_other_texts_stay_apart(self, repo):
        texts = ["10²", "102", "Good", "good", "a b", "a  b", "'tis", "tis", LONG, LONG[:20_000]]
        assert repo.commit(sheet(*texts[::2])).rows == 5
        assert repo.commit(sheet(*texts[1::2])).rows == 10

    def test_two_stored_forms_stay_two_rows(self, repo):
        both = sheet("a", "a ", source=["x", "y"])
        assert repo.commit(both).rows == 2
        repo.commit(sheet("a ", "a", label=["second", "first"]))
        assert repo.read()["label"].to_list() == ["first", "second"]
        with pytest.raises(InputError, match="nearly that of the rows"):
            repo.commit(sheet(" a", label="x"))

    def test_a_copy_of_a_rows_first_text_is_a_late_vote(self, repo):
        repo.commit(sheet("teh text"))
        repo.commit(sheet("the text", id=repo.read()["id"][0]))
        assert repo.commit(sheet("teh text ", label="x"), annotator="rina").rows == 1

    def test_lost_texts_are_found_by_their_neighbours(self, repo):
        repo.commit(sheet("-a", "b", "=c", "+d", "e"))
        lines = sheet("#NAME?", "b", "#NAME?", "Err:509", "e", label=list("abcde"))
        with pytest.raises(InputError, match="its row is not known"):
            repo.commit(lines.reverse())
        repo.commit(lines)
        assert repo.read()["label"].to_list() == list("abcde")

    def test_an_error_among_new_rows_is_no_stored_row(self, repo):
        repo.commit(sheet("-a", "b"))
        assert repo.commit(sheet("c", "#NAME?", label="x")).counts.added == 2

    def test_a_tools_files_find_each_others_rows(self, repo, write):
        files = [
            write(f"ann{n}.jsonl", f'{{"id":{n},"text":"{text}","label":["x"],"Comments":[]}}')
            for n, text in enumerate(COPIES[0])
        ]
        assert repo.commit(*files).rows == 1

    def test_seeded_rounds_never_add_a_row(self, repo):
        draw = random.Random(1)
        texts = [f"{draw.choice(['-', 'é', 'が', 'কো'])}{n}\nx" for n in range(40)]
        repo.commit(sheet(*texts))
        for round in range(4):
            picked = draw.sample(texts, 25)
            copies = [
                normalize(draw.choice(["NFC", "NFD", "NFKC"]), text).replace(
                    "\n", draw.choice(["\n", "\r", "\r\n"])
                )
                + draw.choice(["", " ", "\n"])
                for text in picked
            ]
            labels = [f"r{round}n{texts.index(text)}" for text in picked]
            repo.commit(sheet(*copies, label=labels))
            assert repo.read()["text"].to_list() == texts
            assert set(zip(picked, labels, strict=True)) <= set(repo.read()["text", "label"].rows())


SPELLINGS = [("0041", "41"), ("41", "41.0"), ("0041", "41.0"), ("-a", "'-a"), ("a|07", "a|7")]


class TestRespelledIds:
    @pytest.mark.parametrize(("stored", "given"), [*SPELLINGS, *(s[::-1] for s in SPELLINGS)])
    @pytest.mark.parametrize("text", ["-a", "-a ", "#NAME?", None])
    def test_the_same_text_or_none_is_that_row(self, repo, stored, given, text):
        repo.commit(sheet("-a", id=stored))
        result = repo.commit(sheet(text, id=given, label="x").cast(pl.String))
        assert repo.read().rows() == [(stored, "-a", "x")]
        assert f"is the row {stored!r}" in result.notes[0]

    def test_another_text_is_another_row(self, commit):
        commit("id,text", "0041,a")
        assert commit("id,text", "41,b").rows == 2

    def test_two_stored_spellings_stay_apart(self, repo, commit):
        commit("id,text", "0041,a", "41,a")
        commit("id,label", "41,x")
        assert repo.read()["label"].to_list() == [None, "x"]
        with pytest.raises(InputError, match="spelling of '0041', '41'"):
            commit("id,label", "041,y")

    def test_a_file_that_lists_both_means_both(self, commit):
        commit("id,text", "0041,a")
        assert commit("id,text", "0041,a", "41,a").rows == 2

    def test_an_old_export_is_still_its_version(self, repo, commit):
        commit("id,text", "41,a", "0041,a")
        commit("id,text", "41,a", snapshot=True)
        commit("id,text", "0041,a", snapshot=True)
        repo.export("old.csv", at="v2")
        assert repo.hash("old.csv").versions == ("v2",)

    @pytest.mark.parametrize(("whole", "copy"), SPELLINGS)
    def test_files_of_one_commit_in_any_order(self, tmp_path, whole, copy):
        files = [
            sheet("-a", id=whole, zip="007", label="x"),
            sheet("#NAME?", id=copy, zip="7", label="x"),
        ]
        for number, order in enumerate(permutations(files)):
            repo = lineage.open(tmp_path / str(number))
            repo.commit(*order)
            assert repo.read()["id", "text", "zip"].rows() == [(whole, "-a", "007")]


class TestWhatCannotBePutRight:
    def test_votes_on_unlike_texts_are_not_one_rows(self, repo):
        votes = sheet("fine kettle", "sold by Acme", id="1", annotator=["a", "b"], label="x")
        with pytest.raises(InputError, match="unlike texts"):
            repo.commit(votes)
        assert repo.commit(votes, ignore="id").rows == 2

    def test_a_line_of_totals(self, commit):
        with pytest.raises(InputError, match="line 3: 'Total' looks like a line of totals"):
            commit("id,text,n", "1,a,2", "Total,,2")
        assert not commit("id,text", "mean,the average", "sum,all added up").warnings

    def test_an_error_is_no_id(self, commit):
        commit("id,text", "-a1,a")
        with pytest.raises(InputError, match="the id is '#NAME"):
            commit("id,text", "#NAME?,a")

    def test_a_date_takes_no_numbers_place(self, repo, commit):
        commit("id,text,mark,label", "1,a,4.5,1.5", "2,b,3,2")
        assert not commit("id,mark", "1,04. May", "2,3").warnings
        for column in ("mark", "label"):
            with pytest.raises(InputError, match="turned into dates"):
                commit(f"id,{column}", "1,03. Feb")
        assert "turned into dates" in commit("id,text,mark", "3,c,03. Feb").warnings[0]
        assert repo.read()["mark"].to_list() == ["4.5", "3", "03. Feb"]
