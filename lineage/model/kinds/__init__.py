"""The kinds of task, one to a file. Start at `base`; `model.kind_registry` lists them."""
