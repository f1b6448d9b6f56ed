"""This package implements the commands of `./dev`.

It uses only the standard library, because it starts before any virtual environment exists.
"""
