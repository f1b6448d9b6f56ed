// This file reads static libraries in the `ar` format, as GNU's, BSD's and Microsoft's tools write
// it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

constexpr std::string_view kArchiveMagic = "!<arch>\n";

/// Calls `visit` for each member of the archive, except its symbol and name tables, until `visit`
/// returns false. The archive is read only forwards. Throws Error if it is damaged.
void each_archive_member(Source& archive,
                         const std::function<bool(const std::string& name, Source& member)>& visit);

}  // namespace torch_arch_guard
