"""Finding personal details, and masking them on export."""
