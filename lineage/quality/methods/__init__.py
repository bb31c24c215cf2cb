"""Ways to weigh votes into labels, one a file. Each takes `Ballots`."""
