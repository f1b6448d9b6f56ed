#include "common/pyenv/python_environment.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kDescribeScript = R"py(
import importlib.util, os
def say(key, value):
    sys.stdout.buffer.write(b"\0" + os.fsencode(key + ":" + str(value).replace(os.sep, "/")) + b"\0")
say("executable", sys.executable)
say("version", "%d.%d" % sys.version_info[:2])
say("prefix", sys.prefix)
if os.name == "nt":
    say("cpu", "aarch64" if "(ARM64)" in sys.version else "x86_64" if sys.maxsize >> 32 else "x86")
else:
    say("cpu", os.uname().machine)
try:
    say("libc", os.confstr("CS_GNU_LIBC_VERSION"))
except (AttributeError, OSError, ValueError):
    pass
standard = os.path.dirname(os.__file__)
if sys.prefix == getattr(sys, "base_prefix", None) and os.path.exists(standard + "/EXTERNALLY-MANAGED"):
    say("managed", not os.environ.get("PIP_BREAK_SYSTEM_PACKAGES"))
compiled = os.path.join(standard, "../DLLs" if os.name == "nt" else "lib-dynload")
for directory in map(os.path.abspath, sys.path):
    if directory not in (standard, os.path.normpath(compiled)):
        say("path", directory)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        for directory in getattr(module, "MAPPING", {}).values():
            say("editable", directory)
spec = importlib.util.find_spec("torch")
if spec and spec.has_location and spec.submodule_search_locations:
    say("torch", os.path.dirname(spec.origin))
)py";

}  // namespace

PythonEnvironment query_python(const std::string& python, Variables variables) {
  const std::string program = find_python(python);
  PythonEnvironment found;
  bool is_managed = false;
  for (std::string_view item : run_python_script(program, kDescribeScript, {}, variables)) {
    if (take_prefix(item, "executable:")) {
      found.executable = item;
    } else if (take_prefix(item, "version:")) {
      found.version = parse_version(item).value_or(Version{});
    } else if (take_prefix(item, "prefix:")) {
      found.prefix = item;
    } else if (take_prefix(item, "cpu:")) {
      found.cpu = item;
    } else if (take_prefix(item, "libc:glibc ")) {
      found.glibc = parse_version(item);
    } else if (take_prefix(item, "path:")) {
      found.path.emplace_back(item);
    } else if (take_prefix(item, "editable:")) {
      found.editables.emplace_back(item);
    } else if (take_prefix(item, "torch:")) {
      found.torch = item;
    } else if (item == "managed:True") {
      is_managed = true;
    }
  }
  if (found.version.major != 3) reject_python(program);
  found.installed = read_installed(found.prefix, found.path);
  found.installed.is_managed = is_managed;
  return found;
}

}  // namespace torch_arch_guard
