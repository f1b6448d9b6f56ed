#include "common/abi/entry_points.hpp"

#include <algorithm>

#include "common/abi/elf_symbols.hpp"
#include "common/abi/pe_symbols.hpp"
#include "common/pyenv/module_names.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard {

Strings python_entry_points(Source& file, const Sections& sections) {
  Strings modules;
  const auto collect = [&](const auto& symbols) {
    for (const std::string_view symbol : symbols) {
      const std::string_view module = module_of_entry_point(symbol);
      if (!module.empty()) modules.emplace_back(module);
    }
  };
  if (platform_of(file) == Platform::kWindows) {
    collect(pe_exported_names(file, sections));
  } else {
    collect(ElfSymbols(file, sections).defined());
  }
  std::sort(modules.begin(), modules.end());
  modules.erase(std::unique(modules.begin(), modules.end()), modules.end());
  return modules;
}

}  // namespace torch_arch_guard
