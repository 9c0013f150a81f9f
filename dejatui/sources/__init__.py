"""A reader per agent, over shared helpers."""
