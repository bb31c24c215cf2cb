"""Which role each of a table's columns has. Start at `assigning`."""
