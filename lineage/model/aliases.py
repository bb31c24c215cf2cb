"""Annotators' aliases, each of which leads straight to a name that is no alias itself."""

from collections.abc import Mapping


def with_alias(aliases: Mapping[str, str], alias: str, name: str | None) -> dict[str, str]:
    """None takes the alias back. One that would close a loop changes nothing."""
    if name is None:
        return {key: value for key, value in aliases.items() if key != alias}
    final = aliases.get(name, name)
    if final == alias:
        return dict(aliases)
    renamed = {key: final if value == alias else value for key, value in aliases.items()}
    return renamed | {alias: final}
