// The program that the CMake package runs, so that CMake itself decides nothing.

#include <algorithm>
#include <cstdio>
#include <exception>

#include "configure/protocol.hpp"
#include "host/process.hpp"
#include "plan/verify.hpp"
#include "runtime/binary/fatbin.hpp"
#include "runtime/binary/library.hpp"
#include "symbols/entry_points.hpp"

namespace torch_arch_guard {
namespace {

// Only PyInit_<output name> is wrapped. A file that is renamed after the build has another.
void warn_of_unguarded_entry_points(Source& file, const Sections& sections,
                                    const std::string& name) {
  for (const std::string& module : python_entry_points(file, sections)) {
    // On Windows the project's own entry point stays exported, under its new name.
    if (module == name || module == name + "_unguarded") continue;
    const std::string text =
        concat({"TorchArchGuard: warning: importing ", printable(module), " is not guarded, as ",
                "the target's output name is ", name, ".\nFix: set its PREFIX to \"\" and its ",
                "OUTPUT_NAME to ", printable(module), ".\n"});
    std::fputs(text.c_str(), stderr);
  }
}

Strings compare_with_manifest(const std::string& path) {
  FileSource file(path);
  const Sections sections = library_format(platform_of(file)).sections(file);
  const std::optional<Json> manifest = read_manifest(file, sections);
  if (!manifest) fail({"has lost its manifest: the linker dropped the .torch_arch_guard section"});
  warn_of_unguarded_entry_points(file, sections, (*manifest)["name"].text());
  std::vector<Images> fatbins;
  for (const Section& section : sections) {
    if (!section.holds_fatbins()) continue;
    for (const Fatbin& fatbin : read_fatbins(file, section)) fatbins.push_back(fatbin.images());
  }
  return differences(manifest_from_json(*manifest), fatbins);
}

void verify(const std::string& path) {
  Strings problems;
  try {
    problems = compare_with_manifest(path);
  } catch (const Error& error) {
    fail({"TorchArchGuard: ", printable(path), " ", error.what()});
  }
  if (problems.empty()) return;
  constexpr std::string_view kFix =
      "\nFix: remove -gencode and -arch from the target's own options and from NVCC_APPEND_FLAGS,"
      "\nand rebuild prebuilt CUDA libraries for the same archs. Choose archs with ARCHS or"
      "\ntorch_arch_guard_source_archs(); in Python, with archs or source_archs.";
  fail({"TorchArchGuard: ", printable(path), " does not hold the GPU code that was planned:\n  ",
        join(problems, "\n  "), kFix});
}

// `without FLAG... -- COMMAND...`: a compiler launcher that drops each flag's first occurrence.
[[noreturn]] void run_without(const Strings& words) {
  const auto divider = std::find(words.begin(), words.end(), "--");
  if (words.end() - divider < 2) fail({"no command follows --"});
  Strings command(divider + 1, words.end());
  for (auto flag = words.begin(); flag != divider; ++flag) {
    const auto at = std::find(command.begin() + 1, command.end(), *flag);
    if (at != command.end()) command.erase(at);
  }
  os::exec(command);
}

void dispatch(Strings words) {
  const std::string command = words.empty() ? "" : words.front();
  if (!words.empty()) words.erase(words.begin());
  if (command == "without") run_without(words);
  if (command == "verify" && words.size() == 1) {
    verify(words[0]);
    return;
  }
  if (command != "survey" && command != "plan") fail({"only TorchArchGuard's CMake runs this"});
  const Arguments arguments(words);
  Reply reply;
  (command == "survey" ? survey : plan_target)(arguments, reply);
  reply.write(arguments);
}

}  // namespace
}  // namespace torch_arch_guard

int main(int argc, char** argv) {
  try {
    torch_arch_guard::dispatch(torch_arch_guard::os::start_program(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
