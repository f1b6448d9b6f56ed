// This header finds the symbols and symbol versions that the dynamic loader would fail to resolve
// in the libraries that it has found.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/doctor/loader/loader.hpp"
#include "common/abi/elf_symbols.hpp"
#include "common/abi/elf_versions.hpp"
#include "common/abi/stable_symbols.hpp"

namespace torch_arch_guard::doctor {

/// UnmetImport stores a symbol, or a symbol version such as GLIBC_2.34, that one library needs and
/// another library lacks.
struct UnmetImport {
  std::string name;
  std::string needed_by;
  std::string provider;  ///< the path of the library that should define it

  /// Returns whether this is a symbol version of glibc, which no pip or conda package can replace.
  bool is_glibc_version() const { return starts_with(name, "GLIBC_"); }
};

/// Returns whether the library lists one of torch's libraries as a dependency (DT_NEEDED).
bool names_torch(const SharedObject& object);
/// Returns whether the library depends on torch, either by listing one of torch's libraries or by
/// only using torch's symbols, as modules built before torch 1.5 do. It may read the file.
bool links_torch(const SharedObject& object);

/// Linker checks the symbols and symbol versions of loaded libraries. It caches what it reads from
/// each file.
class Linker {
 public:
  /// Returns the dynamic symbols of the file, or null if the file is damaged.
  const ElfSymbols* symbols_of(const std::string& path);
  /// Returns the unmet symbol versions of the libraries in `process.loaded()`, starting at the
  /// index `from`.
  std::vector<UnmetImport> unmet_versions(const Loader& process, std::size_t from);
  /// Returns the symbols that NVIDIA's and Intel's libraries should define for torch and for each
  /// other, but do not. Installers often mix releases of these libraries.
  std::vector<UnmetImport> unmet_vendor_symbols(const Loader& process);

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
