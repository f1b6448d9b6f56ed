#include "runtime/package/install_options.hpp"

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

std::string install_command_start(const std::string& python, bool by_uv, Shell shell) {
  const std::string word =
      by_uv ? shell_quote(shell_path(python, shell), shell) : shell_program(python, shell);
  return concat({by_uv ? kUvInstall : "", word, by_uv ? "" : " -m pip install"});
}

std::string run_prefix(std::string_view quoted_archs) {
  const bool has_archs = !quoted_archs.empty();
  return concat({"torch-arch-guard run", has_archs ? " --arch " : "", quoted_archs, " -- "});
}

}  // namespace torch_arch_guard
