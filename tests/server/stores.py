"""Stores for the tests of the pages."""

import polars as pl

# Markup, template syntax, the characters of an address, and several scripts.
ODD = """<img src=x onerror="alert(1)"> style="a" {{7*7}} &amp; ?a=1#b/.. বাংলা שלום"""
LONG = "長" * 5_000 + "x" * 5_000


def table(columns, *lines):
    return pl.DataFrame(lines, columns.split(), orient="row")


def votes(*lines):
    return table("id annotator label", *lines)


def fill_with_odd_values(repo, folder):
    """Every value that a page shows is ODD or LONG somewhere. The row ODD ends up tied."""
    document = folder / "document.html"
    for name, text in ((ODD, f"Old words. {ODD}"), ("g2", f"New words. {ODD}")):
        document.write_text(text, encoding="utf-8")
        repo.add_guideline(name, document, message=ODD)
    rows = [(ODD, ODD, ODD), ("long", LONG, LONG), ("rtl", "مرحبا بالعالم!", "ar")]
    repo.commit(table("id text note", *rows), message=ODD)
    names = (ODD, "ann2")
    agreed = [("long", LONG[:300]), ("rtl", "neg"), (ODD, ODD)]
    repo.commit(votes(*((id, n, label) for id, label in agreed for n in names)), guideline=ODD)
    repo.commit(votes((ODD, ODD, ODD), (ODD, "ann2", "neg")), guideline="g2", reason=ODD)
    repo.commit(table("id text note", ("long", LONG + ODD, ODD)), message=LONG)
    repo.record_check(repo.leak(against=table("id text", (ODD, ODD))), message=ODD)
    repo.branch("trial", "v2")
