// This file includes windows.h, and declares the Win32 helpers that os_windows.cpp and
// process_windows.cpp share.
#pragma once

// The runtime is compiled as one translation unit, so macros from windows.h leak into its other
// files. These settings keep the number of such macros as small as possible.
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef NOGDI
#define NOGDI
#endif
#include <windows.h>

#include <string>

namespace torch_arch_guard::os {

std::wstring to_utf16(const std::string& text);
std::string to_utf8(const std::wstring& text);
/// Converts `path` to an absolute UTF-16 path that Windows accepts even if it exceeds MAX_PATH.
std::wstring system_path(const std::string& path);
/// Returns the path of a loaded module, or of the running program if `module` is null. Returns an
/// empty string if the path is unknown.
std::string module_path(HMODULE module);
/// Returns Windows' message for an error code.
std::string error_text(DWORD code);

}  // namespace torch_arch_guard::os
