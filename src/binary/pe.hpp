#pragma once

#include <string_view>

#include "binary/section.hpp"
#include "binary/source.hpp"

/// Windows programs and libraries (PE), and the objects that they are linked from (COFF).
namespace torch_arch_guard {

bool is_coff_object(std::string_view header);
Sections pe_sections(Source& file);

}  // namespace torch_arch_guard
