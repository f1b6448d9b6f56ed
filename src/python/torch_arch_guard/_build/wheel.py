"""The abi3 tag of the wheel of a setup.py."""

from __future__ import annotations

import json
from typing import Any

_MINORS = "arch_guard_minors"  #: on a build_ext: the oldest Python of each stable module so far


def wheel_command(command: Any) -> Any:
    """None unless this build_ext works for a wheel that holds its modules."""
    return None if command.inplace else command.distribution.command_obj.get("bdist_wheel")


def tagged_python(command: Any) -> str:
    """The oldest Python, if the project has tagged its wheel abi3."""
    tag = getattr(wheel_command(command), "py_limited_api", None)
    return "" if hasattr(command, _MINORS) else str(tag or "").replace("cp3", "3.")


def tag_if_stable(command: Any, manifest: str, tied: list[str]) -> None:
    """Takes each module once it is verified, and the names of those without `stable_abi`."""
    wheel = wheel_command(command)
    oldest = json.loads(manifest).get("oldest_python")
    if wheel is None or not oldest or tagged_python(command):
        return
    if tied:
        print(f"  notice  the wheel is not tagged abi3, as {tied[0]} is for one Python", flush=True)
        return
    minors = vars(command).setdefault(_MINORS, [])
    minors.append(int(oldest.partition(".")[2]))
    wheel.py_limited_api = f"cp3{max(minors)}"
