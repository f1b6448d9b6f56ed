#include "runtime/binary/torch_symbols.hpp"

#include <algorithm>

#include "runtime/binary/elf.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

bool is_unstable_torch_symbol(std::string_view symbol) {
  if (take_prefix(symbol, "_Z")) {
    symbol.remove_prefix(std::min(symbol.size(), symbol.find_first_not_of("NKRTVIS")));
    take_prefix(symbol, "8pybind116detail11type_casterIN");
    for (const std::string_view scope : {"3c10", "2at", "5torch", "6caffe2"}) {
      if (starts_with(symbol, scope)) return true;
    }
    take_number(symbol);
  } else if (take_prefix(symbol, "?")) {  // MSVC's mangling
    for (const std::string_view scope : {"@c10@@", "@at@@", "@torch@@", "@caffe2@@"}) {
      if (contains(symbol, scope)) return true;
    }
  }
  return starts_with(symbol, "THP");  // the prefix of torch's Python bindings
}

bool uses_unstable_torch_abi(const std::string& path) {
  // On Windows the imports are not read, because a parser for them would add too much code to every
  // guarded module.
  if (kOnWindows) return false;
  FileSource file(path);
  const Strings symbols = elf_required_symbols(file, elf_sections(file));
  return std::any_of(symbols.begin(), symbols.end(), is_unstable_torch_symbol);
}

}  // namespace torch_arch_guard
