"""The archive's tables for notes."""

NOTE_TABLES = ""
