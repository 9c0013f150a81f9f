"""The shared core: the archive, the term index, and the one path that writes to them."""
