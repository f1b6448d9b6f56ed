#include "runtime/binary/library.hpp"

#include <algorithm>

namespace torch_arch_guard {

bool may_hold_fatbins(const std::string& path) {
  try {
    FileSource file(path);
    const Sections sections = kNativeLibraries.sections(file);
    return sections.empty() ||
           std::any_of(sections.begin(), sections.end(),
                       [](const Section& section) { return section.holds_fatbins(); });
  } catch (const Error&) {
    return true;
  }
}

}  // namespace torch_arch_guard
