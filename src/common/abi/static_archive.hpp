#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/binary/source.hpp"

/// The format of `ar`, as GNU's, BSD's and Microsoft's tools write it.
namespace torch_arch_guard {

constexpr std::string_view kArchiveMagic = "!<arch>\n";

/// Visits each member but the archive's own tables, moving only forwards, until `visit` returns
/// false. Throws Error if the archive is damaged.
void each_archive_member(Source& archive,
                         const std::function<bool(const std::string& name, Source& member)>& visit);

}  // namespace torch_arch_guard
