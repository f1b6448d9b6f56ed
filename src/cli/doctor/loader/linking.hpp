#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/doctor/loader/loader.hpp"
#include "common/abi/elf_symbols.hpp"
#include "common/abi/elf_versions.hpp"
#include "common/abi/stable_symbols.hpp"

/// What the loader would fail to bind, once it has found the files.
namespace torch_arch_guard::doctor {

/// A symbol, or a version of symbols, that a library lacks.
struct Unmet {
  std::string name;
  std::string needed_by;
  std::string provider;  ///< the path of the library that should have it

  /// Which no package can replace.
  bool is_of_glibc() const { return starts_with(name, "GLIBC_"); }
};

/// Whether it asks the loader for one of torch's libraries.
bool names_torch(const SharedObject& object);
/// Also where it only uses torch's symbols, as modules before torch 1.5 do. It may read the file.
bool links_torch(const SharedObject& object);

/// Reads each file once.
class Linker {
 public:
  /// Null if the file is damaged.
  const ElfSymbols* symbols_of(const std::string& path);
  /// Of `process.loaded()`, from the index `from` on.
  std::vector<Unmet> unmet_versions(const Loader& process, std::size_t from);
  /// Only those of NVIDIA's and Intel's libraries, which installers mix up.
  std::vector<Unmet> unmet_vendor_symbols(const Loader& process);

 private:
  struct Versions {
    std::vector<NeededVersion> needed;
    Strings defined;
  };
  const Versions& versions_of(const std::string& path);

  std::map<std::string, std::unique_ptr<ElfSymbols>> symbols_;
  std::map<std::string, Versions> versions_;
};

}  // namespace torch_arch_guard::doctor
