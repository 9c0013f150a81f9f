"""Forgetting sessions, and taking that back."""
