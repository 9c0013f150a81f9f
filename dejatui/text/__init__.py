"""Sanitising, redacting and folding text."""
