// This file implements the calls of process.hpp and paths.hpp for Windows.
#ifdef _WIN32

#include "common/util/process.hpp"
#include "runtime/support/win32.hpp"

// shellapi.h depends on windows.h, so it must be included after win32.hpp.
#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#ifndef _MSC_VER
#include <cxxabi.h>
#endif

#include "common/util/paths.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard::os {
namespace {

using Clock = std::chrono::steady_clock;

struct CloseWith {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseWith>;

// Quotes an argument so that CommandLineToArgvW reads it back unchanged. In that syntax,
// backslashes are literal unless a double quote follows them.
std::string quoted_argument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') text.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    text += c;
  }
  return text.append(backslashes, '\\') + '"';
}

// Finds a program on PATH. CreateProcess is not left to do so, because it would search the current
// directory first.
std::string locate_program(const std::string& name) {
  const bool has_extension = ends_with(lowercase(name), ".exe");
  const std::string file = has_extension ? name : program_file(name);
  if (name.find_first_of("/\\:") != std::string::npos) return is_program(file) ? file : name;
  for (const std::string& directory : search_path("PATH")) {
    if (std::string path = concat({directory, "/", file}); is_program(path)) return path;
  }
  return "";
}

// Starts a process and returns its handle, or null if it cannot be started.
Handle start_process(Strings command, STARTUPINFOEXW& startup) {
  std::string& program = command[0];
  program = locate_program(program);
  if (program.empty()) {
    SetLastError(ERROR_FILE_NOT_FOUND);
    return nullptr;
  }
  std::replace(program.begin(), program.end(), '/', '\\');
  const std::wstring file = to_utf16(program);
  for (std::string& word : command) word = quoted_argument(word);
  std::wstring line = to_utf16(join(command, " "));
  startup.StartupInfo.cb = sizeof startup;
  PROCESS_INFORMATION child = {};
  if (CreateProcessW(file.c_str(), line.data(), nullptr, nullptr, TRUE,
                     EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr, &startup.StartupInfo,
                     &child) == 0) {
    return nullptr;
  }
  CloseHandle(child.hThread);
  return Handle(child.hProcess);
}

// Starts a process that inherits only the handles `input` and `output`. Otherwise it could inherit
// the pipe of another thread's child, and keep that pipe open.
Handle start_redirected(const Strings& command, HANDLE input, HANDLE output) {
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  STARTUPINFOEXW startup = {};
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) == 0) return nullptr;
  HANDLE inherited[] = {input, output};
  UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                            static_cast<void*>(inherited), sizeof inherited, nullptr, nullptr);
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = input;
  startup.StartupInfo.hStdOutput = output;
  startup.StartupInfo.hStdError = output;
  Handle child = start_process(command, startup);
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  return child;
}

// Waits until the pipe holds more than `seen` bytes, is closed, or the deadline passes, and returns
// the number of bytes in it. It polls, because Windows cannot wait on an anonymous pipe.
DWORD await_bytes(HANDLE pipe, Clock::time_point deadline, std::uint64_t seen = 0) {
  DWORD waiting = 0;
  while (PeekNamedPipe(pipe, nullptr, 0, nullptr, &waiting, nullptr) != 0 && waiting <= seen &&
         Clock::now() < deadline) {
    Sleep(1);
  }
  return waiting;
}

std::string read_chunk(HANDLE source) {
  std::string chunk(1U << 16U, '\0');
  DWORD got = 0;
  ReadFile(source, chunk.data(), static_cast<DWORD>(chunk.size()), &got, nullptr);
  chunk.resize(got);
  return chunk;
}

int exit_code_of(HANDLE child, DWORD timeout_ms) {
  constexpr DWORD kKilled = 137;
  DWORD code = kKilled;
  if (WaitForSingleObject(child, timeout_ms) == WAIT_OBJECT_0) {
    GetExitCodeProcess(child, &code);
  } else {
    TerminateProcess(child, kKilled);
  }
  return static_cast<int>(code);
}

}  // namespace

Strings start_program(int /*argc*/, char** /*argv*/) {
  // The console outlives the program, so its code page is restored at exit.
  static const UINT code_page = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8) != 0) std::atexit([] { SetConsoleOutputCP(code_page); });

  int count = 0;
  wchar_t** wide_argv = CommandLineToArgvW(GetCommandLineW(), &count);
  Strings arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(to_utf8(wide_argv[i]));
  LocalFree(static_cast<void*>(wide_argv));
  return arguments;
}

std::optional<Finished> run(const Strings& command, std::chrono::seconds limit) {
  constexpr std::size_t kMostOutput = 1U << 24U;
  SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, nullptr, TRUE};
  HANDLE ends[2] = {};
  if (CreatePipe(&ends[0], &ends[1], &inheritable, 1U << 16U) == 0) return std::nullopt;
  const Handle reading(ends[0]);
  Handle writing(ends[1]);
  const Handle nothing(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                   &inheritable, OPEN_EXISTING, 0, nullptr));
  const Handle child = start_redirected(command, nothing.get(), writing.get());
  writing.reset();
  if (!child) return std::nullopt;

  const Clock::time_point deadline = Clock::now() + limit;
  std::string output;
  while (Clock::now() < deadline && output.size() < kMostOutput &&
         await_bytes(reading.get(), deadline) > 0) {
    output += read_chunk(reading.get());
  }
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  const auto timeout = static_cast<DWORD>(std::clamp<long long>(left, 0, INFINITE - 1));
  return Finished{exit_code_of(child.get(), timeout), std::move(output)};
}

void exec(const Strings& command) {
  // _execv is not used, because on Windows it exits this process at once, and a build tool would
  // conclude that the step had finished.
  STARTUPINFOEXW startup = {};
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  startup.StartupInfo.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  startup.StartupInfo.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  const Handle child = start_process(command, startup);
  if (child) std::exit(exit_code_of(child.get(), INFINITE));
  const std::string cause = error_text(GetLastError());
  fail({"cannot run ", quote(command[0]), ": ", cause});
}

Strings search_path(const char* variable) {
  const std::string value = with_slashes(environment(variable).value_or(""));
  Strings directories;
  for (const std::string_view directory : split(value, ";"))
    directories.emplace_back(trim(directory, "\""));
  return directories;
}

Strings expand_wildcards(const std::string& pattern) {
  const std::size_t name_at = pattern.find_last_of("/\\:") + 1;
  if (pattern.find_first_of("*?", name_at) == std::string::npos) return {pattern};
  WIN32_FIND_DATAW entry = {};
  HANDLE search = FindFirstFileW(system_path(pattern).c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return {pattern};
  Strings paths;
  do {
    const std::string name = to_utf8(entry.cFileName);
    if (name != "." && name != "..") paths.push_back(pattern.substr(0, name_at) + name);
  } while (FindNextFileW(search, &entry) != 0);
  FindClose(search);
  std::sort(paths.begin(), paths.end());
  return paths.empty() ? Strings{pattern} : paths;
}

std::filesystem::path to_path(const std::string& text) { return to_utf16(text); }

std::string to_text(const std::filesystem::path& path) {
  return with_slashes(to_utf8(path.native()));
}

bool is_program(const std::string& path) {
  const DWORD attributes = GetFileAttributesW(system_path(path).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

std::FILE* create_new_file(const std::string& path) {
  // _wopen is used because fopen in MinGW's C runtime lacks the exclusive mode "x".
  const int file = _wopen(system_path(path).c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY,
                          _S_IREAD | _S_IWRITE);
  return file < 0 ? nullptr : _fdopen(file, "wb");
}

bool is_terminal(int descriptor) {
  constexpr DWORD kEscapeSequences = 4;  // ENABLE_VIRTUAL_TERMINAL_PROCESSING, from Windows 10 on
  HANDLE console = GetStdHandle(descriptor == 2 ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
  DWORD mode = 0;
  return GetConsoleMode(console, &mode) != 0 &&
         SetConsoleMode(console, mode | kEscapeSequences) != 0;
}

std::string read_input() { return read_chunk(GetStdHandle(STD_INPUT_HANDLE)); }

std::string read_start(const std::string& path, std::size_t most) {
  const File file(path);
  std::string bytes(std::min<std::uint64_t>(file.size(), most), '\0');
  file.read(0, bytes.data(), bytes.size());
  return bytes;
}

std::string peek_input(std::uint64_t skip, std::chrono::milliseconds timeout) {
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (GetFileType(input) == FILE_TYPE_PIPE) {
    std::string bytes(await_bytes(input, Clock::now() + timeout, skip), '\0');
    DWORD got = 0;
    PeekNamedPipe(input, bytes.data(), static_cast<DWORD>(bytes.size()), &got, nullptr, nullptr);
    return got > skip ? bytes.substr(skip, got - skip) : "";
  }
  // On Windows even a read at an explicit offset moves the file position, which other processes
  // share, so the position is restored afterwards.
  LARGE_INTEGER position = {};
  if (GetFileType(input) != FILE_TYPE_DISK ||
      SetFilePointerEx(input, {}, &position, FILE_CURRENT) == 0) {
    return "";
  }
  LARGE_INTEGER ahead = {};
  ahead.QuadPart = static_cast<LONGLONG>(skip);
  SetFilePointerEx(input, ahead, nullptr, FILE_CURRENT);
  std::string chunk = read_chunk(input);
  SetFilePointerEx(input, position, nullptr, FILE_BEGIN);
  return chunk;
}

std::string executable_path() { return module_path(nullptr); }

std::size_t find_bytes(std::string_view text, std::string_view part, std::size_t from) {
  return text.find(part, from);
}

std::optional<std::string> demangle([[maybe_unused]] const char* symbol) {
#ifdef _MSC_VER
  // Kernels have Itanium-mangled names on Windows too, which Microsoft's demangler cannot read.
  return std::nullopt;
#else
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  if (!name) return std::nullopt;
  return name.get();
#endif
}

}  // namespace torch_arch_guard::os

#endif
