"""From typed text to ranked sessions."""
