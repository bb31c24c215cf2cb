"""From a `draft` of new lines and events, through its `outcome`, to `saving` its tables."""
