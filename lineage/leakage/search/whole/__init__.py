"""Match whole texts, and measure how thorough the search was. Start at `near`."""
