"""Search and read the history that coding agents leave on disk."""
