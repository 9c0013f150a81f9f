"""The one path by which anything enters the archive and the term index, or leaves them."""
