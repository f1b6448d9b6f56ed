"""Checks the picture that demo.py draws."""

import runpy
import sys
from pathlib import Path
from xml.etree import ElementTree

DEMO = Path(__file__).resolve().parent.parent / "demo.py"


def test_the_demo_draws_one_box_for_each_object(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["demo.py", str(tmp_path / "boxes.svg")])
    runpy.run_path(str(DEMO), run_name="__main__")
    assert "kept 4 of 48 boxes" in capsys.readouterr().out
    before, after = (
        [shape.get("stroke") for shape in panel if shape.get("stroke")]
        for panel in ElementTree.parse(tmp_path / "boxes.svg").findall("{*}g")
    )
    assert len(before) == 48
    assert sorted(after) == sorted(set(before))
