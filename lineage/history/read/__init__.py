"""Reading the stored tables of a run of commits. Start at `timeline`."""
