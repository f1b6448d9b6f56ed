#include "compile/precompiled.hpp"

#include <algorithm>

#include "compile/system.hpp"
#include "host/folders.hpp"
#include "host/module_names.hpp"
#include "host/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

// These differ from module to module. GCC passes over a header that turns out to depend on one.
bool names_module(std::string_view flag) {
  return take_prefix(flag, "-D") &&
         (starts_with(flag, "TORCH_EXTENSION_NAME=") || starts_with(flag, "TORCH_ARCH_GUARD_") ||
          !module_of_entry_point(flag).empty() || ends_with(flag, "_EXPORTS"));
}

}  // namespace

std::optional<std::string> precompiled_header(const Command& command, const LeanHeaders& headers,
                                              const Cache& cache) {
  // A compiler cache takes one only if it is told to be sloppy.
  if (!headers.first || command.is_cached() || command.has_flag({"-include", "-imacros", "@"})) {
    return std::nullopt;
  }
  Command common = command;
  common.flags.erase(std::remove_if(common.flags.begin(), common.flags.end(), names_module),
                     common.flags.end());
  const std::string key =
      digest(join(followed_by({name_of(headers.folder), headers.first->text, headers.first->digest},
                              followed_by(common.compiler, code_flags(common))),
                  "\n"));
  const auto header_in = [](const std::optional<std::string>& folder) {
    return folder ? std::optional(*folder + "/torch.hpp") : std::nullopt;
  };
  if (const auto found = cache.find("precompiled-" + key)) return header_in(found);

  const std::optional<std::string> seen = cache.find("seen-" + key);
  if (!seen) {
    cache.store("seen-" + key,
                [](const std::string& folder) { return write_file(folder + "/lock", ""); });
    return std::nullopt;
  }
  const FileLock maker(*seen + "/lock", false);
  // After a failure, as on a full disk, it is not tried again.
  const std::string failure = "failed-" + key;
  if (maker.state() != FileLock::State::kHeld || cache.find(failure)) return std::nullopt;
  bool failed = false;
  const auto made = cache.store("precompiled-" + key, [&](const std::string& folder) {
    const std::string header = folder + "/torch.hpp";
    const Strings words =
        followed_by(followed_by(common.compiler, {"-I" + headers.folder}), common.flags);
    const bool done =
        !failed && write_file(header, headers.first->text) &&
        run_compiler(followed_by(words, {"-x", "c++-header", header, "-o", header + ".gch"}))
                .exit_code == 0;
    failed = !done;
    make_old(header);
    make_old(header + ".gch");
    return done;
  });
  if (failed) cache.store(failure, [](const std::string&) { return true; });
  return header_in(made);
}

}  // namespace torch_arch_guard::compile
