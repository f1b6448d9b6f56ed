#include "helper/launcher/precompiled.hpp"

#include <algorithm>

#include "common/pyenv/module_names.hpp"
#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

// Returns whether `flag` defines a macro that differs from module to module. Such flags are left
// out of the precompiled header, and GCC ignores the header if it turns out to depend on the macro.
bool is_module_specific(std::string_view flag) {
  return take_prefix(flag, "-D") &&
         (starts_with(flag, "TORCH_EXTENSION_NAME=") || starts_with(flag, "TORCH_ARCH_GUARD_") ||
          !module_of_entry_point(flag).empty() || ends_with(flag, "_EXPORTS"));
}

}  // namespace

std::optional<std::string> precompiled_header(const Command& command, const PrunedHeaders& headers,
                                              const Cache& cache) {
  // A compiler cache supports precompiled headers only with its "sloppiness" setting.
  if (!headers.first || command.is_cached() || command.has_flag({"-include", "-imacros", "@"})) {
    return std::nullopt;
  }
  Command common = command;
  common.flags.erase(std::remove_if(common.flags.begin(), common.flags.end(), is_module_specific),
                     common.flags.end());
  const std::string key = digest(
      join(followed_by({name_of(headers.directory), headers.first->text, headers.first->digest},
                       followed_by(common.compiler, code_flags(common))),
           "\n"));
  const auto header_in = [](const std::optional<std::string>& directory) {
    return directory ? std::optional(*directory + "/torch.hpp") : std::nullopt;
  };
  if (const auto found = cache.find("precompiled-" + key)) return header_in(found);

  const std::optional<std::string> seen = cache.find("seen-" + key);
  if (!seen) {
    cache.store("seen-" + key,
                [](const std::string& directory) { return write_file(directory + "/lock", ""); });
    return std::nullopt;
  }
  const FileLock builder_lock(*seen + "/lock", false);
  // If building this precompiled header failed before, as on a full disk, it is not tried again.
  const std::string failure = "failed-" + key;
  if (builder_lock.state() != FileLock::State::kHeld || cache.find(failure)) return std::nullopt;
  bool failed = false;
  const auto made = cache.store("precompiled-" + key, [&](const std::string& directory) {
    const std::string header = directory + "/torch.hpp";
    const Strings argv =
        followed_by(followed_by(common.compiler, {"-I" + headers.directory}), common.flags);
    const bool done =
        !failed && write_file(header, headers.first->text) &&
        run_compiler(followed_by(argv, {"-x", "c++-header", header, "-o", header + ".gch"}))
                .exit_code == 0;
    failed = !done;
    backdate_file(header);
    backdate_file(header + ".gch");
    return done;
  });
  if (failed) cache.store(failure, [](const std::string&) { return true; });
  return header_in(made);
}

}  // namespace torch_arch_guard::compile
