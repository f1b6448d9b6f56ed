// This file implements the calls of os.hpp and win32.hpp for Windows.
#ifdef _WIN32

#include "runtime/support/os.hpp"
#include "runtime/support/win32.hpp"

// The next header depends on windows.h, so it must be included after win32.hpp.
#include <psapi.h>

#include <algorithm>
#include <vector>

#include "runtime/support/platform.hpp"

namespace torch_arch_guard::os {
namespace {

// This is the length of the longest possible path or environment variable, with its terminator.
constexpr DWORD kLongestText = 32768;

HANDLE as_handle(std::intptr_t value) {
  return reinterpret_cast<HANDLE>(value);  // NOLINT(performance-no-int-to-ptr)
}

// Returns the text that `fill` writes. `fill` wraps a Win32 call that fills a buffer and returns
// the length, or 0 on failure.
template <typename Fill>
std::wstring text_from(Fill fill) {
  std::wstring text(kLongestText, L'\0');
  const DWORD length = fill(text.data(), kLongestText);
  text.resize(length < kLongestText ? length : 0);
  return text;
}

// Loads the library only from the directories that the driver installs it in. A DLL in the current
// directory or on PATH cannot be trusted.
HMODULE load_driver_library(DriverLibrary library) {
  const auto load = [](const std::wstring& directory, const wchar_t* file) -> HMODULE {
    if (directory.empty()) return nullptr;
    return LoadLibraryExW((directory + file).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  };
  const std::wstring system = text_from(GetSystemDirectoryW);
  if (library == DriverLibrary::kCuda) return load(system, L"\\nvcuda.dll");
  if (HMODULE module = load(system, L"\\nvml.dll")) return module;
  // Drivers older than NVIDIA's DCH packaging install NVML under Program Files.
  return load(to_utf16(environment("ProgramW6432").value_or("")),
              L"\\NVIDIA Corporation\\NVSMI\\nvml.dll");
}

}  // namespace

std::wstring to_utf16(const std::string& text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(const std::wstring& text) {
  const int size = static_cast<int>(text.size());
  std::string narrow(3 * text.size(), '\0');
  narrow.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), size, narrow.data(), 3 * size, nullptr,
                                    nullptr));
  return narrow;
}

std::wstring system_path(const std::string& path) {
  const std::wstring given = to_utf16(path);
  std::wstring full = text_from([&](wchar_t* out, DWORD size) {
    return GetFullPathNameW(given.c_str(), size, out, nullptr);
  });
  if (full.size() < MAX_PATH || full[2] == L'?') return full;
  return full[0] == L'\\' ? L"\\\\?\\UNC" + full.substr(1) : L"\\\\?\\" + full;
}

std::string module_path(HMODULE module) {
  return with_slashes(to_utf8(
      text_from([&](wchar_t* out, DWORD size) { return GetModuleFileNameW(module, out, size); })));
}

std::string error_text(DWORD code) {
  const std::string text = to_utf8(text_from([&](wchar_t* out, DWORD size) {
    constexpr DWORD kFlags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
    return FormatMessageW(kFlags, nullptr, code, 0, out, size - 1, nullptr);
  }));
  return text.empty() ? "error " + decimal(code) : std::string(trim(text, " .\r\n"));
}

std::optional<std::string> environment(const char* name) {
  // getenv could return a stale value: each C runtime in a process keeps a separate copy of the
  // environment, and Python updates only the copy of the runtime that it uses.
  const std::wstring wide_name = to_utf16(name);
  bool is_set = true;
  const std::wstring value = text_from([&](wchar_t* out, DWORD size) {
    SetLastError(ERROR_SUCCESS);
    const DWORD length = GetEnvironmentVariableW(wide_name.c_str(), out, size);
    is_set = length > 0 || GetLastError() != ERROR_ENVVAR_NOT_FOUND;
    return length;
  });
  if (!is_set) return std::nullopt;
  return to_utf8(value);
}

bool exists(const std::string& path) {
  return GetFileAttributesW(system_path(path).c_str()) != INVALID_FILE_ATTRIBUTES;
}

File::File(const std::string& path) {
  // FILE_FLAG_BACKUP_SEMANTICS lets a directory be opened, so that a directory gets the same error
  // message as a pipe or a device.
  HANDLE file = CreateFileW(system_path(path).c_str(), GENERIC_READ,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail({"cannot be opened: ", error_text(GetLastError())});
  BY_HANDLE_FILE_INFORMATION status = {};
  if (GetFileType(file) != FILE_TYPE_DISK || GetFileInformationByHandle(file, &status) == 0 ||
      (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    CloseHandle(file);
    fail({"is not a regular file"});
  }
  handle_ = reinterpret_cast<std::intptr_t>(file);
  size_ = std::uint64_t{status.nFileSizeHigh} << 32U | status.nFileSizeLow;
}

File::~File() { CloseHandle(as_handle(handle_)); }

void File::read(std::uint64_t offset, char* out, std::size_t length) const {
  constexpr std::size_t kLargestCall = 1U << 26U;
  for (std::size_t done = 0; done < length;) {
    OVERLAPPED position = {};
    position.Offset = static_cast<DWORD>(offset + done);
    position.OffsetHigh = static_cast<DWORD>((offset + done) >> 32U);
    const auto wanted = static_cast<DWORD>(std::min(length - done, kLargestCall));
    DWORD got = 0;
    if (ReadFile(as_handle(handle_), out + done, wanted, &got, &position) == 0 &&
        GetLastError() != ERROR_HANDLE_EOF) {
      fail({"cannot be read: ", error_text(GetLastError())});
    }
    if (got == 0) fail({"cannot be read: it shrank"});
    done += got;
  }
}

Strings names_in(const std::string& directory) {
  Strings names;
  WIN32_FIND_DATAW entry = {};
  HANDLE listing = FindFirstFileW((system_path(directory) + L"\\*").c_str(), &entry);
  if (listing == INVALID_HANDLE_VALUE) return names;
  for (bool more = true; more; more = FindNextFileW(listing, &entry) != 0) {
    const std::string name = to_utf8(entry.cFileName);
    if (name != "." && name != "..") names.push_back(name);
  }
  FindClose(listing);
  return names;
}

long long process_id() { return GetCurrentProcessId(); }

void sleep_microseconds(long long count) { Sleep(static_cast<DWORD>(count / 1000)); }

namespace {

DWORD WINAPI run_job(void* given) {
  const Job& job = *static_cast<const Job*>(given);
  job.run(job.argument);
  return 0;
}

}  // namespace

std::uintptr_t start_thread(const Job& job) {
  return reinterpret_cast<std::uintptr_t>(
      CreateThread(nullptr, 0, run_job, const_cast<Job*>(&job), 0, nullptr));
}

void join_thread(std::uintptr_t thread) {
  auto* const handle = reinterpret_cast<HANDLE>(thread);  // NOLINT(performance-no-int-to-ptr)
  WaitForSingleObject(handle, INFINITE);
  CloseHandle(handle);
}

void* driver_function(DriverLibrary library, const char* name) {
  // Without this error mode, a damaged DLL would open a dialog box, and the import would wait for a
  // click.
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE module = load_driver_library(library);
  SetThreadErrorMode(mode, nullptr);
  return module == nullptr ? nullptr : reinterpret_cast<void*>(GetProcAddress(module, name));
}

std::string this_module_path() {
  static const wchar_t inside = 0;
  constexpr DWORD kFlags =
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  HMODULE module = nullptr;
  return GetModuleHandleExW(kFlags, &inside, &module) != 0 ? module_path(module) : "";
}

Strings loaded_libraries() {
  // The loop repeats until the buffer is large enough, because another thread may load more
  // libraries between two calls.
  std::vector<HMODULE> modules;
  DWORD bytes = 256 * sizeof(HMODULE);
  while (bytes > modules.size() * sizeof(HMODULE)) {
    modules.resize(bytes / sizeof(HMODULE));
    if (EnumProcessModules(GetCurrentProcess(), modules.data(), bytes, &bytes) == 0) return {};
  }
  Strings paths;
  for (std::size_t i = 0; i < bytes / sizeof(HMODULE); ++i)
    paths.push_back(module_path(modules[i]));
  return paths;
}

}  // namespace torch_arch_guard::os

#endif
