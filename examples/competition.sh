#!/bin/sh
# A competition entry: commit, leak check, folds, evaluate, record the model, relabel, see the impact.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/competition/." "$work"
cd "$work"
export LINEAGE_AUTHOR=demo LINEAGE_STORE="$work"

run() {
    printf '\n$ lineage' >&2
    for word; do
        case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done >&2
    printf '\n' >&2
    lineage "$@"
}

run commit train.csv --annotator model-a --annotator-kind model --guideline g1 -m "Training data"
run leak --against public.csv --record
run split --folds 3 -m "Shared folds"
# Here you would export the rows, and train once for each fold. oof.csv stands in for the result.
run eval oof.csv --by forum
run eval oof.csv --json > scores.json
run model add baseline --train-where "fold IS NOT NULL" --metrics scores.json
run commit recheck.csv --annotator model-b --annotator-kind model --guideline g2 -m "Sarcasm is rude"
run model impact baseline
run eval oof.csv
run graph
