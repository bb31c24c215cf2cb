"""Three-way merges of two commits."""
