"""Tags the wheel of a setup.py as abi3 if all of its modules use the stable ABI."""

from __future__ import annotations

import json
from typing import Any

#: This attribute of a build_ext lists, for each stable-ABI module that has been built so far, the
#: minor version of the oldest Python that the module supports.
_MINORS = "arch_guard_minors"


def wheel_command(command: Any) -> Any:
    """Returns the bdist_wheel command that packages this build_ext's modules, or None."""
    return None if command.inplace else command.distribution.command_obj.get("bdist_wheel")


def tagged_python(command: Any) -> str:
    """Returns the oldest Python, such as "3.10", if the project has tagged its own wheel abi3."""
    tag = getattr(wheel_command(command), "py_limited_api", None)
    return "" if hasattr(command, _MINORS) else str(tag or "").replace("cp3", "3.")


def tag_if_stable(command: Any, manifest: str, not_stable: list[str]) -> None:
    """Updates the wheel's abi3 tag for a module that has just been built and verified.

    `not_stable` names the project's modules that lack `stable_abi`. If there are any, the wheel is
    not tagged.
    """
    wheel = wheel_command(command)
    oldest = json.loads(manifest).get("oldest_python")
    if wheel is None or not oldest or tagged_python(command):
        return
    if not_stable:
        print(
            f"  notice  the wheel is not tagged abi3, as {not_stable[0]} is for one Python",
            flush=True,
        )
        return
    minors = vars(command).setdefault(_MINORS, [])
    minors.append(int(oldest.partition(".")[2]))
    wheel.py_limited_api = f"cp3{max(minors)}"
