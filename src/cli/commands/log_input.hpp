#pragma once

#include <string>

#include "cli/doctor/logs/lines.hpp"

namespace torch_arch_guard::cli {

/// Reads a file, or standard input for "-" or "". Throws Error, which names `option`.
void read_lines(const std::string& path, std::string_view option, logs::LineSplitter& lines);
/// The same, unless `value` is the text itself.
void read_file_or_text(const std::string& value, std::string_view option,
                       logs::LineSplitter& lines);
/// Standard input may be a shell loop's, so it is only looked at, and an idle pipe is not waited
/// for.
void peek_at_input(logs::LineSplitter& lines);

}  // namespace torch_arch_guard::cli
