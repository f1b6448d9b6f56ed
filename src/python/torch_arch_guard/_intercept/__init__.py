"""What `torch-arch-guard run` and `enable()` do inside a Python process."""
