"""These tests cover how `run` reads a setup.py to find the value that turns a build switch on."""

import ast
import importlib
import sys

import pytest
from harness import PREFIX


@pytest.fixture(scope="module")
def switches():
    sys.path.insert(0, str(PREFIX / "share/torch-arch-guard/python"))
    yield importlib.import_module("torch_arch_guard._intercept.switches")
    del sys.path[0]


@pytest.mark.parametrize(
    "script, value",
    [
        ('if os.getenv("X", "0") == "1": pass', "1"),
        ('if "1" != os.environ.get("X"): pass', "1"),
        ('a = os.getenv("X", "FALSE") == "TRUE"', "TRUE"),
        ('a = os.getenv("X", default="OFF") == "ON"', "ON"),
        ('a = getenv("X", "no").strip().lower() in ("true", "yes")', "true"),
        ('mode = os.getenv("X", "False")\nif mode == "True": pass', "True"),
        ('a = bool(int(os.getenv("X", 0)))\nif a: pass', "1"),
        ('if int(os.getenv("X") or 0) > 0: pass', "1"),
        ('if strtobool(os.environ.get("X", "false")): pass', "1"),
        ('if has_gpu() or os.getenv("X"): pass', "1"),
        ('if os.getenv("X") is not None: pass', "1"),
        ('if "X" in os.environ and os.environ["X"] == "yes": pass', "yes"),
        ('a = os.getenv("X", "0") != "0"', "1"),
        ('v = os.getenv("X", "")\n' + "v = v.strip()\n" * 6 + 'a = v == "on"', "on"),
        # These switches are on by default.
        ('a = os.getenv("X", "true").lower() in ("true", "yes")', ""),
        ('mode = os.getenv("X", "ON")\na = mode == "ON"', ""),
        ('a = os.getenv("X", "auto") != "0"', ""),
        ('a = os.getenv("X", "auto") in ("auto", "yes")', ""),
        ('a = os.getenv("X") != "OFF"', ""),
        ('a = os.getenv("X") in (None, "always")', ""),
        # These scripts do not show which value means on.
        ('print(os.getenv("X"))', ""),
        ("flags = [f\"-DX={os.getenv('X', 'OFF')}\"]", ""),
        ('if is_on(os.getenv("X")): pass', ""),
        ('if os.getenv("X") == ON: pass', ""),
        ('if os.getenv("X") == "cuda12": pass', ""),
        ('if os.getenv("X", default()) == "1": pass', ""),
        ('# os.getenv("X") == "1"', ""),
        # No one value satisfies both tests, so the first is turned on, and the second stays off.
        ('a = os.getenv("X") == "1"\nb = os.getenv("X") == "ON"', "1"),
    ],
)
def test_the_value_that_turns_a_switch_on(switches, script, value):
    assert switches.value_that_turns_on(ast.parse(script), "X") == value
