"""Asks whether a library may be loaded. `load()`, `load_library()` and `run` all check here.

src/cli/run/load_check.hpp describes the request and the decision.
"""

from __future__ import annotations

import sys
from typing import Any

from ._requests import ask_command_line
from ._this_process import child_environment, remember_hung_driver, torch_directory


def _ask(name: str, target: str, is_explicit: bool) -> Any:
    request: dict[str, object] = {"target": target, "explicit": is_explicit}
    request.update(python=sys.executable, python_version="{}.{}".format(*sys.version_info))
    request.update(torch=torch_directory())
    decision = ask_command_line(name, request.items(), child_environment())
    remember_hung_driver(decision)
    return decision


def check_before_loading(target: str, *, is_explicit: bool) -> Any:
    """Returns the decision on a library or module. Raises ArchGuardError if the check fails."""
    return _ask("check_load", target, is_explicit)


def explain_load_failure(library: str) -> Any:
    """Returns a decision to refuse if the library was built for another torch."""
    return _ask("explain_load", library, False)


def with_report(error: Exception, decision: Any) -> Exception:
    """Gives the exception of a refusal the `arch_report` that the import guard's has."""
    if decision["report"]:
        error.arch_report = decision["report"]  # type: ignore[attr-defined]
    return error
