# Shared by demo.sh and project.sh: works in a copy of the examples, and defines `run`.

if [ $# -gt 0 ]; then
    work=$1
    mkdir "$work"
else
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
fi
# The pattern leaves out the store that the tutorial makes here.
cp -R "$(dirname "$0")"/* "$work"
cd "$work"
export LINEAGE_AUTHOR=demo LINEAGE_STORE="$PWD"

run() {
    printf '\n$ lineage'
    for word; do
        case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
    lineage "$@"
}
