"""The ids that rows take from their texts, where a file gives them none."""

# Rows that share a text are numbered from the second on.
DERIVED = r"^t[0-9a-f]{16}(-[0-9]+)?$"
