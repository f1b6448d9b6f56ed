"""Has each library judged before it loads, and explains one that was built for another torch."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ExtensionFileLoader

from .tracebacks import unseen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_rulings: dict[tuple[object, ...], Any] = {}
_said: set[str] = set()
_silent_driver: list[str] = []  # its complaint; asking again would cost the deadline again


def has_fatbins(path: str) -> bool:
    """Most libraries are no concern of ours, and asking the program about each would be slow."""

    def number(data: bytes, at: int, size: int) -> int:
        return int.from_bytes(data[at : at + size], "little")

    with open(path, "rb") as file:
        header = file.read(64)
        if header[:5] != b"\x7fELF\x02":
            return False
        file.seek(number(header, 40, 8) + number(header, 58, 2) * number(header, 62, 2))
        names = file.read(64)  # the header of the section that names the others
        file.seek(number(names, 24, 8))
        return b"fatbin" in file.read(min(number(names, 32, 8), 1 << 20))


def _torch_directory() -> str:
    if "torch" in sys.modules:
        return str(next(iter(getattr(sys.modules["torch"], "__path__", ())), ""))
    from importlib.util import find_spec

    spec = find_spec("torch")
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def _ask(when: str, path: str) -> Any:
    torch = _torch_directory()
    if torch and path.startswith((torch + os.sep, os.path.dirname(torch) + "/nvidia/")):
        return {}
    from .session import ask

    version = "{}.{}".format(*sys.version_info)
    return ask(when, path, sys.executable, version, torch)


def _ruling_before(path: str) -> Any:
    if _silent_driver or not has_fatbins(path):
        return None
    variables = frozenset(os.environ.items())

    def key(file: str) -> tuple[object, ...]:
        return file, os.stat(file).st_mtime_ns, variables

    if key(path) not in _rulings:
        _rulings[key(path)] = None
        answer = _ask("before", path)
        if "no_answer" in answer:
            _silent_driver.append(answer.pop("no_answer"))
            _say(_silent_driver[0])
        for file, ruling in answer.items():
            _rulings[key(file)] = ruling
    return _rulings[key(path)]


def _ruling_after(path: str, error: Exception) -> Any:
    if "undefined symbol" not in str(error) and "cannot open shared object" not in str(error):
        return None
    return _ask("after", path).get(path)


def _say(message: str, start: str = "torch-arch-guard: ") -> None:
    if message not in _said and sys.stderr is not None:
        _said.add(message)
        print(start + message, file=sys.stderr, flush=True)


def _safely(judge: Callable[..., Any], path: str, *args: Any) -> Any:
    try:
        return judge(path, *args)
    except (OSError, OverflowError):
        return None  # loading it reports that best
    except Exception as error:
        _say(f"the GPU check was skipped. {error}")
        return None


def _refusal(ruling: Any, kind: type[Exception]) -> Exception:
    _say(ruling["message"])  # many packages swallow the error, and fail later for another reason
    refusal = kind(ruling["message"])
    if ruling["report"]:
        refusal.arch_report = ruling["report"]  # type: ignore[attr-defined]
    return refusal


def _checked(path: str, kind: type[Exception], load: Callable[[], Any]) -> Any:
    """`kind` is the error that the caller expects of a library that cannot be loaded."""
    path = os.path.abspath(path)
    if not os.path.isfile(path):
        return load()
    ruling = _safely(_ruling_before, path)
    if ruling and ruling["refuse"]:
        raise _refusal(ruling, kind)
    if ruling and ruling["message"] and not (ruling["checks_itself"] and kind is ImportError):
        _say(ruling["message"])
    try:
        return load()
    except kind as error:
        if hasattr(error, "_announced"):  # its own guard has given the headline
            _say(str(error).partition("\n")[2], "")
            raise
        if hasattr(error, "arch_report"):  # an older guard
            _say(str(error))
            raise
        ruling = _safely(_ruling_after, path, error)
        if ruling and ruling["refuse"]:
            raise _refusal(ruling, kind) from error
        raise


def watch_imports() -> None:
    create = ExtensionFileLoader.create_module

    @unseen
    def create_module(self: Any, spec: Any) -> Any:
        return _checked(spec.origin or self.path, ImportError, lambda: create(self, spec))

    class Method:
        """Python's own modules get no extra frame, as their warnings count frames."""

        def __get__(self, loader: Any, owner: Any = None) -> Any:
            is_pythons = "/lib-dynload/" in str(getattr(loader, "path", ""))
            return (create if is_pythons else create_module).__get__(loader, owner)

    ExtensionFileLoader.create_module = Method()  # type: ignore[method-assign, assignment]


def watch_ctypes(ctypes: Any) -> None:
    """torch.ops.load_library comes through here too."""
    open_library = ctypes._dlopen

    @unseen
    def _dlopen(name: Any, *args: Any) -> Any:
        path = os.fsdecode(name) if isinstance(name, (str, bytes, os.PathLike)) else ""
        if os.sep not in path:  # only the loader knows which file that will be
            return open_library(name, *args)
        return _checked(path, OSError, lambda: open_library(name, *args))

    ctypes._dlopen = _dlopen
