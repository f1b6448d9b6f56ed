"""This file tests that the report of `./dev gpu`, which users send in, has no private data."""

from tools.gpu.report import Part


def test_it_holds_no_home_directory_and_no_credentials(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    part = Part("build")
    evidence = "HOME=/home/ada\n/home/ada/env\nhttps://ada:s3cret@example.com/simple?token=s3cret"
    part.check("it builds", False, evidence)
    assert part.markdown().split()[-3:] == ["HOME=~", "~/env", "https://example.com/simple"]
