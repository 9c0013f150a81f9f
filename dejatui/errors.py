"""Failures that a person is meant to read. Their messages never quote a transcript."""


class DejatuiError(Exception):
    exit_code = 1


class UsageError(DejatuiError):
    exit_code = 2


class NoSuchSession(DejatuiError):
    exit_code = 3


class Cancelled(Exception):
    """The caller no longer wants the answer."""
