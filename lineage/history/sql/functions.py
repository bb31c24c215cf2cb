"""The table functions `dataset_at` and `changes`, which take versions by any of their names."""

from lineage.history.sql import changes
from lineage.history.sql.connection import Connection
from lineage.history.sql.dataset import States
from lineage.history.sql.layout import CommitLayout, Line
from lineage.history.sql.quoting import constant
from lineage.model.dates import LOCAL_DATE
from lineage.store.catalog import MIN_ID_PREFIX, Catalog

# No column's key holds a space, so none can hide this name.
_AT = '"at place"'


def create_functions(
    connection: Connection, catalog: Catalog, layout: CommitLayout, states: States
) -> None:
    start, end = map(Line.of_arguments, ("from", "to"))
    # Versions' columns differ, and a macro has one shape, so each shape gets its own.
    shapes: dict[tuple[object, ...], int] = {}
    shape_of = []
    for columns in map(states.columns_of, layout.commits):
        shape = tuple((c.name, c.role, c.value_type, c.structured) for c in columns)
        if shape not in shapes:
            shapes[shape], query = len(shapes), states.rows(columns, _AT)
            connection.execute(f"CREATE MACRO _shape{shapes[shape]}({_AT}) AS TABLE {query}")
        shape_of.append(shapes[shape])
    lines = constant(
        [layout.lines[commit.id].arguments() for commit in layout.commits], "VARCHAR[]"
    )
    connection.execute(f"""
        {_place_macro(catalog, layout)};
        CREATE MACRO _line(v) AS {lines}[_place(v)];
        CREATE MACRO dataset_at(version) AS TABLE FROM query(
            'FROM _shape' || {constant(shape_of, "INT[]")}[_place(version)]
                || '(' || _place(version) || ')'
        );
        CREATE MACRO _changes({start.arguments()}, {end.arguments()}) AS TABLE
            SELECT {changes.CHANGE_COLUMNS}
            FROM ({changes.differences(layout.commits, start, end)})
            WHERE {changes.IS_CHANGE} ORDER BY {changes.CHANGE_ORDER};
        CREATE MACRO changes(a, b) AS TABLE
            FROM query('FROM _changes(' || _line(a) || ', ' || _line(b) || ')')""")


def _place_macro(catalog: Catalog, layout: CommitLayout) -> str:
    """`_place(name)`, which reads a version's name as `Catalog.find` does, but for time zones."""
    commits = catalog.all_commits
    named = {
        name: layout.place(commits[id]) for name, id in (catalog.head_ids | catalog.tags).items()
    }
    numbered = {
        name: [layout.place(c) for c in commits[id].versions]
        for name, id in catalog.head_ids.items()
    }
    numbered[""] = numbered[catalog.branch]
    digests = {digest: layout.place(commit) for digest, commit in catalog.by_digest.items()}
    line = [layout.place(commit) for commit in catalog.commits]
    local_times = [f"{commit.time.astimezone():%Y-%m-%dT%H:%M:%S.%f}" for commit in catalog.commits]
    parents = [layout.place(c.parents[0]) if c.parents else 0 for c in layout.commits]

    return f"""
        CREATE MACRO _prefixed(v) AS list_distinct(list_where(
            {constant(list(digests.values()), "INT[]")},
            list_transform(
                {constant(list(digests), "VARCHAR[]")}, lambda id: starts_with(id, lower(v))
            )
        ));
        CREATE MACRO _dated(v) AS list_where(
            {constant(line, "INT[]")},
            list_transform(
                {constant(local_times, "VARCHAR[]")},
                lambda made: left(made, length(v)) <= replace(v, ' ', 'T')
            )
        )[-1];
        CREATE MACRO _named(v) AS CASE
            WHEN upper(v) = 'HEAD' THEN {named[catalog.branch]}
            WHEN regexp_full_match(v, '(.+:)?[vV][0-9]{{1,9}}') THEN
                {constant(numbered, "MAP(VARCHAR, INT[])")}[regexp_extract(v, '^(.+):', 1)]
                [TRY_CAST(regexp_extract(v, '[0-9]+$') AS INT)]
            ELSE coalesce(
                {constant(named, "MAP(VARCHAR, INT)")}[v],
                CASE
                    WHEN regexp_full_match(v, '{LOCAL_DATE}') AND TRY_CAST(v AS DATE) IS NOT NULL
                        THEN _dated(v)
                    WHEN length(v) >= {MIN_ID_PREFIX} AND length(_prefixed(v)) = 1
                        THEN _prefixed(v)[1]
                END
            )
        END;
        CREATE MACRO _steps(v) AS CASE
            WHEN NOT contains(v, '~') THEN 0
            WHEN regexp_full_match(v, '[^~]*~[0-9]{{0,9}}') THEN
                coalesce(TRY_CAST(split_part(v, '~', 2) AS INT), 1)
        END;
        CREATE MACRO _place(v) AS coalesce(
            CASE WHEN _steps(v) < {len(parents)} THEN nullif(list_reduce(
                range(_steps(v)), lambda place, step: {constant(parents, "INT[]")}[place],
                _named(split_part(v, '~', 1))
            ), 0) END,
            error('there is no version ' || coalesce(v, 'NULL'))
        )"""
