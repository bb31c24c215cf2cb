"""The options of `aggregate`."""

from dataclasses import dataclass

from lineage.errors import UsageError, quoted

METHODS = ("auto", "majority", "dawid-skene", "glad", "minimax")
CHAINS, DRAWS = 4, 2000
_LEAST = {"chains": 2, "draws": 100, "seed": 0}


@dataclass(frozen=True)
class Chains:
    chains: int = CHAINS
    draws: int = DRAWS
    seed: int = 0


@dataclass(frozen=True)
class AggregationSettings:
    """`bayesian` is None for a single best fit."""

    method: str
    ordinal: bool
    bayesian: Chains | None

    @classmethod
    def checked(
        cls, method: str | None, ordinal: bool, bayesian: bool, **sampling: int | None
    ) -> "AggregationSettings":
        if method is None:
            method = "dawid-skene" if bayesian else "auto"
        if method not in METHODS:
            raise UsageError(f"{quoted(method)} is not a method", f"Use {', '.join(METHODS)}.")
        if bayesian and method not in ("dawid-skene", "glad"):
            raise UsageError(
                f"{method} has no Bayesian form", "Use --method dawid-skene or --method glad."
            )
        given = {name: value for name, value in sampling.items() if value is not None}
        for name, value in given.items():
            if not isinstance(value, int) or value < _LEAST[name]:
                raise UsageError(f"--{name} must be a whole number, {_LEAST[name]} or more")
            # Every fit is seeded, in that the others draw nothing.
            if not bayesian and name != "seed":
                raise UsageError(f"--{name} is for sampling", "Add --bayesian, or leave it out.")
        return cls(method, ordinal, Chains(**given) if bayesian else None)
