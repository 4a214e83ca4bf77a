"""The errors that Deixis reports."""


class DeixisError(Exception):
    """A failure told in one line: what failed, where, and what to do next."""
