"""The table functions `dataset_at` and `changes`, which take versions by any of their names."""

from lineage.history.sql import changes, dataset
from lineage.history.sql.connection import Connection
from lineage.history.sql.layout import Layout, Line
from lineage.history.sql.quoting import literal
from lineage.store.catalog import MIN_ID_PREFIX, Catalog


def create_functions(connection: Connection, catalog: Catalog, layout: Layout) -> None:
    at, start, end = map(Line.of_arguments, ("at", "from", "to"))
    # Versions' columns differ, and a macro has one shape, so each shape gets its own.
    shapes: dict[str, int] = {}
    queries = (dataset.dataset(commit.body.columns, at) for commit in layout.commits)
    shape_of = [shapes.setdefault(query, len(shapes)) for query in queries]
    for query, number in shapes.items():
        connection.execute(f"CREATE MACRO _shape{number}({at.arguments()}) AS TABLE {query}")
    lines = ", ".join(literal(layout.lines[commit.id].arguments()) for commit in layout.commits)
    connection.execute(f"""
        {_place_macro(catalog, layout)};
        CREATE MACRO _line(v) AS [{lines}][_place(v)];
        CREATE MACRO dataset_at(version) AS TABLE FROM query(
            'FROM _shape' || {shape_of}[_place(version)] || '(' || _line(version) || ')'
        );
        CREATE MACRO _changes({start.arguments()}, {end.arguments()}) AS TABLE
            SELECT {changes.CHANGE_COLUMNS}
            FROM ({changes.differences(layout.commits, start, end)})
            WHERE {changes.IS_CHANGE} ORDER BY {changes.CHANGE_ORDER};
        CREATE MACRO changes(a, b) AS TABLE
            FROM query('FROM _changes(' || _line(a) || ', ' || _line(b) || ')')""")


def _place_macro(catalog: Catalog, layout: Layout) -> str:
    """`_place(name)`, which reads a version's name as `Catalog.find` does."""
    commits = catalog.all_commits
    named = {
        name: layout.place(commits[id]) for name, id in (catalog.head_ids | catalog.tags).items()
    }
    numbered = {
        name: [layout.place(c) for c in commits[id].versions]
        for name, id in catalog.head_ids.items()
    }
    numbered[""] = numbered[catalog.branch]
    ids = [commit.id for commit in layout.commits]
    parents = [layout.place(c.parents[0]) if c.parents else 0 for c in layout.commits]

    def looked_up(values: dict[str, int] | dict[str, list[int]], key: str) -> str:
        return f"(MAP {{{', '.join(f'{literal(k)}: {v}' for k, v in values.items())}}})[{key}]"

    return f"""
        CREATE MACRO _named(v) AS CASE
            WHEN upper(v) = 'HEAD' THEN {named[catalog.branch]}
            WHEN regexp_full_match(v, '(.+:)?[vV][0-9]{{1,9}}') THEN
                {looked_up(numbered, "regexp_extract(v, '^(.+):', 1)")}
                [TRY_CAST(regexp_extract(v, '[0-9]+$') AS INT)]
            ELSE coalesce(
                {looked_up(named, "v")},
                CASE WHEN length(v) >= {MIN_ID_PREFIX} THEN list_position(
                    list_transform({ids}, lambda id: starts_with(id, lower(v))), true
                ) END
            )
        END;
        CREATE MACRO _steps(v) AS CASE
            WHEN NOT contains(v, '~') THEN 0
            WHEN suffix(v, '~') THEN 1
            ELSE TRY_CAST(split_part(v, '~', 2) AS UINTEGER)
        END;
        CREATE MACRO _place(v) AS coalesce(
            CASE WHEN _steps(v) < {len(ids)} THEN nullif(list_reduce(
                range(_steps(v)), lambda place, step: {parents}[place],
                _named(split_part(v, '~', 1))
            ), 0) END,
            error('there is no version ' || coalesce(v, 'NULL'))
        )"""
