"""How notes are stored and indexed."""
