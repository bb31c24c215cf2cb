"""The list of commands by topic, so that `--help` need not import any of them."""

from typing import NamedTuple


class Help(NamedTuple):
    about: str
    example: str


SECTIONS = {
    "Record": {
        "commit": Help(
            "Record a labelling round or a whole dataset", "round2.csv --annotator ann1"
        ),
        "set": Help("Give rows a label", 'r07 neg --reason "sarcasm"'),
        "rm": Help("Make a version without some rows", "r07 r12"),
        "remap": Help("Rename or merge classes", "neu=neutral"),
        "import-git": Help("Turn a file's git history into versions", "data/train.csv"),
        "init": Help("Declare a task and its labels", "--labels pos,neg,neu"),
        "guideline": Help("Keep the guidelines that labels were given under", "add g2 g2.md"),
        "tag": Help("Name a version", "submission-1 v3"),
        "revert": Help("Undo a version, by a new one", "v3"),
    },
    "Look": {
        "status": Help("See where the store stands, and what to do next", "--json"),
        "diff": Help("See which rows changed, by whom and under which guideline", "v1 v2"),
        "log": Help("List the versions", "--limit 5"),
        "show": Help("Describe one version", "v2"),
        "blame": Help("Tell one row's whole story", "r07"),
        "stats": Help("Count classes, lengths and coverage", "--by lang"),
        "sql": Help(
            "Ask anything else in SQL", '"SELECT status, count(*) FROM row_status GROUP BY 1"'
        ),
        "export": Help("Write a version's rows to a file", "v2 -o train.parquet"),
    },
    "Improve the labels": {
        "assign": Help("Hand out rows to annotators", "--to ann1,ann2 --overlap 0.2 -o batch1/"),
        "agreement": Help("Measure how far annotators agree", "--by guideline"),
        "annotators": Help("See how good each annotator is, or give them names", "--gold gold.csv"),
        "judge": Help("Say whether a model can label in place of people", "-o verdicts.csv"),
        "aggregate": Help("Weigh the votes into labels", "--commit"),
        "audit": Help("Find the labels that are probably wrong", "-o suspects.csv"),
        "review": Help("List the rows to decide next", "-o queue.xlsx"),
        "withdraw": Help("Take an annotator's votes out", '--annotator ann3 --reason "guessed"'),
    },
    "Find leaks": {
        "leak": Help("Find the rows that also stand in an outside corpus", "--against corpus.csv"),
        "dupes": Help("Find the rows that repeat each other", "--across split"),
        "shortcuts": Help("Find metadata that gives the label away", "train.csv"),
    },
    "Train and publish": {
        "split": Help("Share the rows out among folds, or train and test", "--folds 5"),
        "lock": Help("Keep a split's rows from changing", "test"),
        "eval": Help("Score predictions against a version", "predictions.csv"),
        "model": Help("Record what a model saw, and see what has changed since", "add baseline"),
        "graph": Help("Draw the lineage from files to models", "-o lineage.html"),
        "card": Help("Write a datasheet", "-o DATASHEET.md"),
    },
    "Work together": {
        "branch": Help("Start a branch, or list them", "try-g3"),
        "switch": Help("Move to another branch", "try-g3"),
        "merge": Help("Bring another branch's work into this one", "try-g3"),
        "remote": Help("Name a shared folder or bucket", "add origin /mnt/team/reviews"),
        "clone": Help("Copy a remote's store", "/mnt/team/reviews reviews"),
        "push": Help("Send this branch to a remote", "origin"),
        "pull": Help("Fetch a remote's work, and merge it", "origin"),
        "serve": Help("Open the store as web pages and an HTTP API", "--port 8080"),
        "token": Help("Let a teammate or a program into the service", "add ann1 --write"),
    },
    "Protect": {
        "pii": Help("Find personal details in the texts", "--region US"),
        "erase": Help("Remove rows from every version, for good", 'r07 --reason "request 112"'),
        "hash": Help("Find which version a file is", "train_final_2.csv"),
        "verify": Help("Check that the store is undamaged, or repair it", "--deep"),
        "gc": Help("Delete the files that killed commands left", "--dry-run"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
# What people call a command who know another tool. These are suggested, and never run.
OTHER_NAMES = {
    "add": "commit",
    "import": "commit",
    "remove": "rm",
    "rename": "remap",
    "history": "log",
    "undo": "revert",
    "reset": "revert",
    "checkout": "switch",
    "fetch": "pull",
    "query": "sql",
    "evaluate": "eval",
    "dedup": "dupes",
    "datasheet": "card",
    "help": "--help",
}


def example_of(name: str) -> str:
    return f"lineage {name} {COMMANDS[name].example}"
