"""One module for each suite of `compare-peers`."""
