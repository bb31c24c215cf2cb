#!/bin/sh
# The main job on the example reviews: three rounds, what changed and why, SQL, and a leak check.
# Name a new folder to keep the files and the store there.
set -eu
. "$(dirname "$0")/setup.sh"

run init --labels pos,neg,neu
run guideline add g1 guidelines/g1.md
run commit reviews.csv round1.csv --guideline g1 --annotator-kind model -m "First round"
run guideline add g2 guidelines/g2.md
run commit round2.csv --guideline g2 -m "Sarcasm and mixed reviews"
run commit round3.jsonl --guideline g2 --annotator model-c --adjudicate --update-text -m "Decisions"
run log
run diff v1 v3
run blame r21
run sql "SELECT lang, count(*) AS relabelled FROM changes('v1', 'v3') JOIN dataset USING (id) WHERE change = 'relabelled' GROUP BY lang ORDER BY lang"
run leak --against corpus.csv
run verify --deep
