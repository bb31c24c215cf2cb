"""Acting on a leak check: recording it, removing its rows, or exporting the others."""
