"""What a store records beside its rows: tags, tasks, guidelines, locks, checks and models."""
