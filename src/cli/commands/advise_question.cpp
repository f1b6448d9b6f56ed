#include "cli/commands/advise_question.hpp"

#include "cli/advice/local_host.hpp"
#include "cli/advice/unlisted_gpus.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::cli {
namespace {

std::string plain(const std::string& text) {
  return lowercase(trim(plain_typography(text), " \t\r\n\"'"));
}

Platform platform_named(const std::string& text) {
  const std::string word = plain(text);
  if (is_one_of(word, {"linux", "ubuntu", "wsl", "wsl2"})) return Platform::kLinux;
  if (is_one_of(word, {"windows", "win", "win32", "win64"})) return Platform::kWindows;
  fail({"--os: ", quote(text), " is no system that torch has CUDA builds for.\n",
        "Fix: give linux or windows. WSL is linux."});
}

std::string cpu_named(const std::string& text) {
  const std::string word = plain(text);
  if (is_one_of(word, {"x86_64", "x86-64", "x64", "amd64"})) return "x86_64";
  if (is_one_of(word, {"aarch64", "arm64", "sbsa"})) return "aarch64";
  fail({"--cpu: ", quote(text), " is no CPU that torch has CUDA builds for.\n",
        "Fix: give x86_64 or aarch64."});
}

Version python_named(const std::string& text) {
  const std::string word = plain(text);
  std::string_view number = word;
  take_prefix(number, "python");
  number = trim(number);
  const Version version = parse_version(number).value_or(Version{});
  if (may_run_torch(version) && number.find_first_not_of("0123456789.") == std::string_view::npos) {
    return version;
  }
  fail({"--python-version: ", quote(text), " is no Python that torch runs on.\n",
        "Fix: give its first two numbers, such as 3.10."});
}

// As it stands in a requirements file, too.
std::string torch_named(const std::string& text) {
  const std::string word = replaced(plain(text), " ", "");
  std::string_view pin = word;
  for (const char* prefix : {"py", "torch", "=", "=", "v"}) take_prefix(pin, prefix);
  take_suffix(pin, ".*");
  return pin.empty() ? quote(text) : std::string(pin);
}

// Advice needs no Python, unless one was named.
std::optional<PythonEnvironment> own_python(const std::string& python) {
  try {
    return query_python(python);
  } catch (const Error&) {
    if (!python.empty()) throw;
    return std::nullopt;
  }
}

}  // namespace

Question question_of(const AdviseOptions& options) {
  Question question = {machines_in_question(options.machines), std::nullopt, {}};
  if (options.machines.files.empty() && options.machines.gpus.empty()) {
    add_unlisted_gpus(question.machines[0].machine);
  }
  const Platform platform = options.os ? platform_named(*options.os) : kThisPlatform;
  for (NamedMachine& named : question.machines) named.machine.platform = platform;
  if (options.cpu) question.demands.cpu = cpu_named(*options.cpu);
  if (options.torch) question.demands.torch = torch_named(*options.torch);
  PythonWishes wishes = {platform, !options.python.empty()};
  if (options.python_version) wishes.version = python_named(*options.python_version);
  question.python =
      python_in_question({}, wishes, [&] { return own_python(options.python); }, question.demands);
  return question;
}

}  // namespace torch_arch_guard::cli
