"""Finding texts inside longer ones, in both directions. Start at `matcher`.

`seeds` and `scan` say where a copy may be, `windows` and `alignment` find it, and `evidence`
decides whether it shows copying.
"""
