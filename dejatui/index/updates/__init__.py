"""Noticing that the agents' stores have changed, and starting a writer when they have."""
