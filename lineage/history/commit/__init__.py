"""From files to a version. Start at `committing`.

`intake` reads the files' `columns`, finds their `rows` and reads their `labels`. `plan` compares
that with the store, and `checks` refuses an outcome that cannot have been meant.
"""
