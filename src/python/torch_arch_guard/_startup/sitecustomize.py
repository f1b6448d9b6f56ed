"""Every Python beneath `torch-arch-guard run` starts here, so even Python 2 must be able to.

`run` puts this directory on PYTHONPATH. Where a script replaces that variable, torch_arch_guard.pth
puts the directory back.
"""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
_this = sys.modules.pop(__name__)
sys.path[:] = [_directory for _directory in sys.path if os.path.abspath(_directory) != _here]
try:
    __import__(__name__)  # the one that this hides, such as pip's or Debian's
except ImportError as _error:
    if __name__ not in str(_error):
        raise
finally:
    sys.modules.setdefault(__name__, _this)
    if "TORCH_ARCH_GUARD_RUN" not in os.environ:
        pass
    elif sys.hexversion >= 0x030700F0:
        # Under a name of its own: this Python may have no torch_arch_guard, or another release.
        _package = sys.modules["_torch_arch_guard"] = type(sys)("_torch_arch_guard")
        _package.__path__ = [os.path.dirname(_here)]
        __import__("_torch_arch_guard._intercept.startup", fromlist=["install"]).install()
    elif any(os.path.isdir(os.path.join(_directory, "torch")) for _directory in sys.path):
        sys.stderr.write("torch-arch-guard: run needs Python 3.7, so this one goes on unchecked.\n")
