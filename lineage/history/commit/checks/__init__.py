"""What a planned commit is refused for, or warned about."""
