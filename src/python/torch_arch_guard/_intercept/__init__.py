"""The hooks by which `run` enters a Python process. docs/how-run-works.md lists every patch."""
