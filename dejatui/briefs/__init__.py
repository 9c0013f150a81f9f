"""Digests of sessions and of what a query finds, chosen by rule under a byte budget."""
