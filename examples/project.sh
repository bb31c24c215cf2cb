#!/bin/sh
# A labelling project from its first day: pilot, batch, adjudication and release.
set -eu
. "$(dirname "$0")/setup.sh"

run init --labels pos,neg,neu
run guideline add g1 guidelines/g1.md
run commit reviews.csv
run status
run assign --to model-a,model-b,model-c --pilot 8 --format csv -o pilot/
python answer.py pilot/model-a.csv pilot/model-b.csv pilot/model-c.csv
run commit pilot/model-a.csv pilot/model-b.csv pilot/model-c.csv
run review
run guideline add g2 guidelines/g2.md
run assign --to model-a,model-b --where true --overlap 0.5 --format csv -o batch1/
python answer.py batch1/model-a.csv
run commit batch1/model-a.csv
run status
python answer.py batch1/model-b.csv
run commit batch1/model-b.csv
run review
run set r21 neg --adjudicate --guideline g2 --reason "praising only the manual is sarcasm"
run set r08 neu --adjudicate --guideline g2 --reason "neither praise nor complaint"
run rm r13 r18 --reason "not opened yet"
run remap neu=neutral --reason "spelt out for the release"
run status
run split --test 0.25
run lock test
run tag release-1
run export release-1 -o release.parquet
run card -o DATASHEET.md
