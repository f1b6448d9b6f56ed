"""Asks whether a library may be loaded. `load()`, `load_library()` and `run` all check here.

src/cli/run/load_check.hpp describes the request and the decision.
"""

from __future__ import annotations

import sys
from typing import Any

from ._requests import ask_command_line
from ._this_process import child_environment, remember_hung_driver, torch_directory


def _request_decision(name: str, target: str, is_explicit: bool) -> Any:
    request: dict[str, object] = {"target": target, "explicit": is_explicit}
    request.update(python=sys.executable, python_version="{}.{}".format(*sys.version_info))
    request.update(torch=torch_directory())
    decision = ask_command_line(name, request.items(), child_environment())
    remember_hung_driver(decision)
    return decision


def check_before_loading(target: str, *, is_explicit: bool) -> Any:
    """Returns the decision on whether the library or module `target` may be loaded.

    `is_explicit` is True for `load()` and `load_library()`, and False for the hooks of `run`.
    Raises ArchGuardError if the check itself cannot be made.
    """
    return _request_decision("check_load", target, is_explicit)


def explain_load_failure(library: str) -> Any:
    """Returns a refusal if a library failed to load because it was built for another torch."""
    return _request_decision("explain_load", library, False)


def with_report(error: Exception, decision: Any) -> Exception:
    """Returns `error` with the verdict in `arch_report`, as on the import guard's errors."""
    if decision["report"]:
        error.arch_report = decision["report"]  # type: ignore[attr-defined]
    return error
