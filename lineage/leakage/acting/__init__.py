"""Acting on a leak check: recording it, and cleaning its rows or its corpus."""
