#include "helper/launcher/runtime_object.hpp"

#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

bool copy_object(const std::string& from, const std::string& to) {
  const std::string bytes = read_file(from);
  return !bytes.empty() && write_file(to, bytes);
}

}  // namespace

os::Finished compile_once(const Command& command, const Cache& cache) {
  // These flags make the compiler read or write a second file, which the cache would not track.
  if (command.has_flag({"-gsplit-dwarf", "--coverage", "-fprofile", "-ftest-coverage", "@"})) {
    return run_compiler(command.argv());
  }
  // The cache key is a hash of the preprocessed source and of the flags that affect the generated
  // code. -dD keeps the macros that give the compiler's version and target, and -P leaves out file
  // paths. Preprocessing also writes the dependency file that the build tool expects.
  const Strings argv =
      followed_by(followed_by(command.compiler, command.flags), command.dependency_flags);
  const os::Finished text =
      run_compiler(followed_by(argv, {"-E", "-P", "-dD", command.source}), false);
  if (text.exit_code != 0) return run_compiler(command.argv());
  const std::string name = "object-" + digest(text.output + join(code_flags(command), "\n"));
  const std::optional<std::string> found = cache.find(name);
  if (found && copy_object(*found + "/object", command.output)) return {};
  os::Finished compiled = run_compiler(command.argv());
  if (compiled.exit_code == 0) {
    cache.store(name, [&](const std::string& directory) {
      return copy_object(command.output, directory + "/object");
    });
  }
  return compiled;
}

}  // namespace torch_arch_guard::compile
