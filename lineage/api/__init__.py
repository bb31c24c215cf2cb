"""Groups of `Repository`'s methods, which it inherits."""
