#include "cli/commands/advise_question.hpp"

#include "cli/advice/local_host.hpp"
#include "cli/advice/unlisted_gpus.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::cli {
namespace {

// Returns an option's value in lower case, without typographic characters or surrounding quotes.
std::string normalise_option(const std::string& text) {
  return lowercase(trim(plain_typography(text), " \t\r\n\"'"));
}

Platform parse_platform_option(const std::string& text) {
  const std::string word = normalise_option(text);
  if (is_one_of(word, {"linux", "ubuntu", "wsl", "wsl2"})) return Platform::kLinux;
  if (is_one_of(word, {"windows", "win", "win32", "win64"})) return Platform::kWindows;
  fail({"--os: ", quote(text), " is not a system that torch has CUDA builds for.\n",
        "Fix: give linux or windows. WSL is linux."});
}

std::string parse_cpu_option(const std::string& text) {
  const std::string word = normalise_option(text);
  if (is_one_of(word, {"x86_64", "x86-64", "x64", "amd64"})) return "x86_64";
  if (is_one_of(word, {"aarch64", "arm64", "sbsa"})) return "aarch64";
  fail({"--cpu: ", quote(text), " is not a CPU that torch has CUDA builds for.\n",
        "Fix: give x86_64 or aarch64."});
}

Version parse_python_option(const std::string& text) {
  const std::string word = normalise_option(text);
  std::string_view number = word;
  take_prefix(number, "python");
  number = trim(number);
  const Version version = parse_version(number).value_or(Version{});
  if (may_run_torch(version) && number.find_first_not_of("0123456789.") == std::string_view::npos) {
    return version;
  }
  fail({"--python-version: ", quote(text), " is not a Python that torch runs on.\n",
        "Fix: give its first two numbers, such as 3.10."});
}

// Returns the version in a --torch value. It also accepts the form used in a requirements file,
// such as "torch==1.9.*".
std::string parse_torch_option(const std::string& text) {
  const std::string word = replaced(normalise_option(text), " ", "");
  std::string_view pin = word;
  for (const char* prefix : {"py", "torch", "=", "=", "v"}) take_prefix(pin, prefix);
  take_suffix(pin, ".*");
  return pin.empty() ? quote(text) : std::string(pin);
}

// Queries the local Python. A failure is an error only if the user named that Python, because
// `advise` also works without one.
std::optional<PythonEnvironment> local_python(const std::string& python) {
  try {
    return query_python(python);
  } catch (const Error&) {
    if (!python.empty()) throw;
    return std::nullopt;
  }
}

}  // namespace

Question parse_question(const AdviseOptions& options) {
  Question question = {target_machines(options.machines), std::nullopt, {}};
  if (options.machines.files.empty() && options.machines.gpus.empty()) {
    add_unlisted_gpus(question.machines[0].machine);
  }
  const Platform platform = options.os ? parse_platform_option(*options.os) : kThisPlatform;
  for (NamedMachine& named : question.machines) named.machine.platform = platform;
  if (options.cpu) question.constraints.cpu = parse_cpu_option(*options.cpu);
  if (options.torch) question.constraints.torch = parse_torch_option(*options.torch);
  PythonOptions python_options = {platform, !options.python.empty()};
  if (options.python_version) python_options.version = parse_python_option(*options.python_version);
  question.python = python_to_advise_for(
      {}, python_options, [&] { return local_python(options.python); }, question.constraints);
  return question;
}

}  // namespace torch_arch_guard::cli
