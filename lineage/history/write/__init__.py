"""Write a commit: build a `draft`, compute its `outcome`, and store it with `saving`."""
