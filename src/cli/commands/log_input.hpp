// This header feeds a log to `doctor` from a file, from an option's value or from standard input.

#pragma once

#include <string>

#include "cli/doctor/logs/lines.hpp"

namespace torch_arch_guard::cli {

/// Feeds the file at `path` to `lines`, or standard input if `path` is "-" or empty. Throws Error,
/// naming `option`, if the file cannot be read.
void read_lines(const std::string& path, std::string_view option, logs::LineSplitter& lines);
/// Feeds `value` to `lines` as `read_lines` does if it looks like a path, and otherwise feeds it as
/// the log's text.
void read_file_or_text(const std::string& value, std::string_view option,
                       logs::LineSplitter& lines);
/// Feeds standard input to `lines` without consuming it, because it may belong to an enclosing
/// shell loop. It does not wait for a pipe that has no data.
void peek_at_input(logs::LineSplitter& lines);

}  // namespace torch_arch_guard::cli
