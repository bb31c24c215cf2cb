"""A prefix keeps apart the rows of files whose ids restart."""


def test_the_advice_for_ids_that_restart(repo, cli, write, refused):
    first = write("lamps.csv", "id,text,label\n0,The lamp flickers,neg\n")
    second = write("seats.csv", "id,text,label\n0,The seat is soft,pos\n")
    assert "--id-prefix" in refused(first, second)
    cli("commit lamps.csv")
    cli("commit seats.csv --id-prefix seats")
    repo.commit(write("round.csv", "id,label\n0,neu\n"), id_prefix="seats")
    assert repo.read()["id", "label"].rows() == [("0", "neg"), ("seats|0", "neu")]


def test_a_prefix_is_as_one_more_id_column(repo, write):
    repo.commit(write("a.csv", "part,n,text\na|b,c\\d,one\n"), id=["part", "n"])
    assert repo.commit(write("b.csv", "id,text\nc\\d,one\n"), id_prefix="a|b").version is None


def test_a_prefix_needs_ids(write, refused):
    assert "no ids of its own" in refused(write("a.csv", "text\none\n"), id_prefix="test")
    assert "the id is empty" in refused(write("a.csv", "id,text\n,one\n"), id_prefix="test")
