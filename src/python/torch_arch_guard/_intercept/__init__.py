"""This package holds the hooks by which `run` changes a Python process.

_startup/sitecustomize.py calls startup.py, which has the table of hooks. subprocess_hook.py carries
them into child processes, such as pip's isolated builds. docs/how-run-works.md lists every patch.
"""
