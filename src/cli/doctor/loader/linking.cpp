#include "cli/doctor/loader/linking.hpp"

#include <algorithm>
#include <utility>

#include "common/toolchain/nvidia_libraries.hpp"
#include "common/toolchain/torch_libraries.hpp"
#include "common/util/directories.hpp"
#include "runtime/binary/elf.hpp"

namespace torch_arch_guard::doctor {

bool names_torch(const SharedObject& object) {
  return std::any_of(object.needed.begin(), object.needed.end(), is_torch_library);
}

bool links_torch(const SharedObject& object) {
  if (names_torch(object)) return true;
  try {
    FileSource file(object.path);
    const Strings symbols = elf_required_symbols(file, elf_sections(file));
    return std::any_of(symbols.begin(), symbols.end(), is_torch_symbol);
  } catch (const Error&) {
    return false;
  }
}

const ElfSymbols* Linker::symbols_of(const std::string& path) {
  const auto [entry, is_new] = symbols_.try_emplace(path);
  try {
    if (is_new) {
      FileSource file(path);
      entry->second = std::make_unique<ElfSymbols>(file, elf_sections(file));
    }
  } catch (const Error&) {
    return nullptr;
  }
  return entry->second.get();
}

const Linker::Versions& Linker::versions_of(const std::string& path) {
  const auto [entry, is_new] = versions_.try_emplace(path);
  try {
    if (is_new) {
      FileSource file(path);
      const Sections sections = elf_sections(file);
      entry->second = {elf_needed_versions(file, sections), elf_defined_versions(file, sections)};
    }
  } catch (const Error&) {
    entry->second = {};
  }
  return entry->second;
}

std::vector<UnmetImport> Linker::unmet_versions(const Loader& process, std::size_t from) {
  std::vector<UnmetImport> unmet;
  for (std::size_t i = from; i < process.loaded().size(); ++i) {
    const std::string& path = process.loaded()[i].object.path;
    for (const NeededVersion& needed : versions_of(path).needed) {
      const Loaded* provider = process.find(needed.library);
      if (provider == nullptr) continue;
      // A library that defines no symbol versions satisfies every version requirement.
      const Strings& defined = versions_of(provider->object.path).defined;
      if (defined.empty() || std::count(defined.begin(), defined.end(), needed.version) > 0)
        continue;
      unmet.push_back({needed.version, path, provider->object.path});
    }
  }
  return unmet;
}

std::vector<UnmetImport> Linker::unmet_vendor_symbols(const Loader& process) {
  const std::vector<Loaded>& loaded = process.loaded();
  const auto may_define = [&](const Loaded& library, const std::string& symbol) {
    if (library.object.path.empty()) return false;
    const ElfSymbols* symbols = symbols_of(library.object.path);
    return symbols == nullptr || symbols->defines(symbol);
  };
  std::vector<UnmetImport> unmet;
  for (const Loaded& library : loaded) {
    const std::string name = name_of(library.name);
    if (!is_cuda_library(name) && !starts_as_torch_library(name)) continue;
    const ElfSymbols* symbols = symbols_of(library.object.path);
    if (symbols == nullptr) continue;
    for (const std::string& symbol : symbols->required()) {
      const std::string_view family = library_for_symbol(symbol);
      if (family.empty()) continue;
      const auto provider = std::find_if(loaded.begin(), loaded.end(), [&](const Loaded& other) {
        return &other != &library && starts_with(name_of(other.name), family);
      });
      // The likeliest provider is checked first, which usually avoids reading the other libraries.
      if (provider == loaded.end() || may_define(*provider, symbol)) continue;
      const auto defines_it = [&](const Loaded& other) { return may_define(other, symbol); };
      if (std::any_of(loaded.begin(), loaded.end(), defines_it)) continue;
      unmet.push_back({symbol, library.object.path, provider->object.path});
    }
  }
  return unmet;
}

}  // namespace torch_arch_guard::doctor
