"""Edit distances between texts, what they cost, and what they have shown."""
