"""What was masked: the list of keys to rotate, and each place against its source."""
