"""What commands need to know about redaction without loading the redactor."""

# Raise this when a rule masks more, so that stored text is redacted again.
RULES_VERSION: int = 3

MARKER_PATTERN: str = r"\[redacted:[a-z0-9-]{1,32}\]"
