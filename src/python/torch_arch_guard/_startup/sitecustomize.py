"""Installs the hooks of `torch-arch-guard run` in each Python that starts under that command.

`run` puts this directory on PYTHONPATH, so Python imports this file as it starts. If a script
replaces that variable, torch_arch_guard.pth puts the directory back. Any Python may end up here, so
the file must also work on Python 2.
"""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
_this = sys.modules.pop(__name__)
sys.path[:] = [_directory for _directory in sys.path if os.path.abspath(_directory) != _here]
try:
    # This imports the sitecustomize that this file would otherwise hide, such as pip's or Debian's.
    __import__(__name__)
except ImportError as _error:
    if __name__ not in str(_error):
        raise
finally:
    sys.modules.setdefault(__name__, _this)
    if "TORCH_ARCH_GUARD_RUN" not in os.environ:
        pass
    elif sys.hexversion >= 0x030700F0:
        # The package is loaded under a private name, because this Python may have no
        # torch_arch_guard installed, or may have another release of it.
        _package = sys.modules["_torch_arch_guard"] = type(sys)("_torch_arch_guard")
        _package.__path__ = [os.path.dirname(_here)]
        __import__("_torch_arch_guard._intercept.startup", fromlist=["install"]).install()
    elif any(os.path.isdir(os.path.join(_directory, "torch")) for _directory in sys.path):
        sys.stderr.write("torch-arch-guard: run needs Python 3.7, so this Python is not checked.\n")
