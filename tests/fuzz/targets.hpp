#pragma once

#include <string_view>

/// Feeds bytes to one parser, and stops the process if a promise about it is broken. `target` is
/// elf, pe, fatbin, cubin, ptx, container or text.
void fuzz(std::string_view target, std::string_view bytes);
