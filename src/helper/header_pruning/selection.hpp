#pragma once

#include <functional>
#include <map>
#include <string>

#include "helper/header_pruning/unit.hpp"

/// Which of torch's headers a source can do without, and the headers that leave those out.
///
/// Every file that stays and is not torch's own counts as the source, wherever it was found. A
/// header stays if it declares a name that the source could look up, defines a macro that the
/// source mentions or that a header which stays tests, or adds an operator or a specialisation to
/// types that stay. A header that stays keeps all that it includes, but for torch's umbrella
/// headers: those are replaced by ones that include only what stays, and the header then counts as
/// a part of the source. Other libraries' headers are included in the same order as before.
namespace torch_arch_guard::lean {

/// The text of a file; it must last as long as the unit.
using ReadFile = std::function<std::string_view(const std::string& path)>;

struct Selection {
  /// By the name under which each is included. Empty if none can stand in.
  std::map<std::string, std::string> headers;
  std::vector<bool> kept;  ///< for each of the unit's files; empty if it includes no umbrella
};

Selection select_headers(const Unit& unit, const ReadFile& read);

}  // namespace torch_arch_guard::lean
