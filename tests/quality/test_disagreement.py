"""The review queue holds the rows whose votes disagree."""


def queue(repo):
    return repo.review().items.select("id", "why").rows()


def votes(**rows):
    lines = (f"{id},ann{n},{v}" for id, own in rows.items() for n, v in enumerate(own.split()))
    return "id,annotator,label", *lines


def test_divided_and_overturned_rows_wait_until_they_are_decided(repo, commit, cli):
    commit("id,label", "set,pos", "kept,pos")
    commit(
        *votes(
            clear="pos pos pos pos neg",
            three="pos pos pos neg",
            two="pos pos neg",
            tie="pos neg",
            same="pos pos",
            outdated="pos pos pos",
            corrected="pos",
        ),
        guideline="g1",
    )
    commit(*votes(set="neg", kept="pos", corrected="neg"), guideline="g1")
    assert queue(repo) == [
        ("tie", ["tied"]),
        ("set", ["overturned"]),
        ("two", ["divided"]),
        ("three", ["divided"]),
    ]
    assert "1 tied, 1 overturned by one vote, 2 divided" in cli("review").stdout
    commit("id,label", "tie,pos", "set,neg", "two,pos", "three,neg", adjudicate=True)
    assert cli.json("review")["waiting"] == 0
    commit(*votes(outdated="neg"), guideline="g2")
    assert queue(repo)[0] == ("outdated", ["overturned"])


def test_numbers_are_far_apart_beside_the_others(repo, commit):
    repo.init(kind="number")
    close = {f"r{n}": f"{n * 10} {n * 10 + 5}" for n in range(10)}
    commit(*votes(**close, far="20 70", farthest="0 95"))
    assert queue(repo) == [("farthest", ["far_apart"]), ("far", ["far_apart"])]
    commit("id,text", *(f"{id},Row {id}" for id in [*close, "far", "farthest"]))
    repo.assign("ann9", unsure=True, format="csv")
    assert repo.batches()[0].rows == 2
