"""Holds the hooks that `run` installs in a Python. docs/how-run-works.md lists every patch."""
