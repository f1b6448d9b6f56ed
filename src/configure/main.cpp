// The program that the CMake and Python packages run, so that they themselves decide nothing.
//
//   survey REQUEST REPLY    once per configure
//   plan REQUEST REPLY      once per target
//   verify FILE [FOLDER]    after linking
//   compile ...             in front of a compiler; compile/launcher.hpp has its arguments
//   tally FOLDER NAME       after the last of those, to say how they went

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "configure/after_linking.hpp"
#include "configure/plan_target.hpp"
#include "configure/reply.hpp"
#include "host/process.hpp"
#include "runtime/binary/source.hpp"

#ifdef __linux__
#include "compile/launcher.hpp"
#include "compile/tally.hpp"
#endif

namespace torch_arch_guard {
namespace {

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
#ifdef __linux__
  if (command == "compile") std::exit(compile::launch(words));
  if (command == "tally" && words.size() == 2) {
    const std::string summary = compile::take_summary(words[0]);
    if (!summary.empty())
      std::printf("TorchArchGuard: %s: %s\n", words[1].c_str(), summary.c_str());
    return;
  }
#endif
  if (command == "verify" && (words.size() == 1 || words.size() == 2)) {
    verify_or_delete(words[0], words.size() == 2 ? words[1] : "");
    return;
  }
  if ((command != "survey" && command != "plan") || words.size() != 2) {
    fail({"only TorchArchGuard's CMake runs this"});
  }
  FileSource file(words[0]);
  const std::string_view text = file.read(0, file.size(), "the request");
  if (command == "survey") {
    const SurveyRequest request = parse_survey_request(text, read_build_environment());
    write_if_changed(words[1], reply_text(to_json(run_survey(request)), request.caller));
  } else {
    const TargetRequest request = parse_target_request(text, read_build_environment());
    write_if_changed(words[1], reply_text(to_json(plan_target(request)), request.caller));
  }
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
