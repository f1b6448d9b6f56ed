#pragma once

// The runtime is one translation unit, so as few of these headers' macros as possible may leak.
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

/// What os_windows.cpp and process_windows.cpp share.
namespace torch_arch_guard::os {

std::wstring to_utf16(const std::string& text);
std::string to_utf8(const std::wstring& text);
/// A path that the system accepts however long it is.
std::wstring system_path(const std::string& path);
/// The file of a loaded module, or of the program for null. Empty if unknown.
std::string module_path(HMODULE module);
/// The system's words for an error code.
std::string error_text(DWORD code);

}  // namespace torch_arch_guard::os
