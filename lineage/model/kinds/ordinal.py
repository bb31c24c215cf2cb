"""The kind `ordinal`: a label is one class of a scale that runs from low to high."""

from lineage.model.kinds.classes import Classes


class Ordinal(Classes):
    is_ordered = True
    distances = ("ordinal", "interval", "nominal")
    hub_task = "text-scoring"
