// The program that the CMake and Python packages run, so that they themselves decide nothing.
//
//   survey REQUEST REPLY    once per configure
//   plan REQUEST REPLY      once per target
//   links REQUEST REPLY     under `run`: whether a target links torch
//   sites REQUEST REPLY     under `run`: where an isolated build finds the right torch
//   pins REQUEST REPLY      under `run`: fails if uv would replace torch
//   note KIND MODULE TEXT   under `run`: for its summary
//   verify FILE [DIRECTORY]    after linking
//   compile ...             in front of a compiler; helper/launcher/launcher.hpp has its arguments
//   tally DIRECTORY NAME       after the last of those, to say how they went
//   link DIRECTORY NAME -- ... in front of a linker, where nothing can follow it: `tally` and
//   `verify` without ...             in front of a compiler, to drop arch flags; see
//   without_flags.hpp cmake PROGRAM ...       under `run`: in front of cmake project DIRECTORY
//   under `run`: lists the traits of the CMake project there

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "common/run_session/cmake_project.hpp"
#include "common/run_session/session.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "helper/configure/link_line.hpp"
#include "helper/configure/plan_target.hpp"
#include "helper/configure/reply.hpp"
#include "helper/configure/torch_pins.hpp"
#include "helper/configure/without_flags.hpp"
#include "helper/intercept/cmake_launcher.hpp"
#include "helper/launcher/link_launcher.hpp"
#include "helper/verify/after_linking.hpp"
#include "runtime/binary/source.hpp"

#ifdef __linux__
#include "helper/launcher/launcher.hpp"
#endif

namespace torch_arch_guard {
namespace {

void dispatch(Strings words) {
  const std::string command = words.empty() ? "" : words.front();
  if (!words.empty()) words.erase(words.begin());
  if (command == "without") run_without(words);
#ifdef __linux__
  if (command == "compile") std::exit(compile::launch(words));
  if (command == "cmake" && !words.empty()) launch_cmake(words);
  if (command == "project" && words.size() == 1) {
    const CMakeProject project = read_cmake_project(words[0]);
    std::printf("%s;%s;%s", project.uses_arch_guard() ? "uses_arch_guard" : "",
                project.compiles_kernels() ? "compiles_kernels" : "",
                project.gives_torchs_path ? "gives_torchs_path" : "");
    return;
  }
  if (command == "tally" && words.size() == 2) {
    report_tally(words[0], words[1]);
    return;
  }
  if (command == "link" && words.size() > 3) {
    std::exit(launch_linker(words[0], words[1], {words.begin() + 3, words.end()}));
  }
#endif
  if (command == "note" && words.size() == 3) {
    const auto kind = value_in<session::Kind>(session::kKindNames, words[0]);
    session::add({kind.value_or(session::Kind::kNotice), words[1], words[2]});
    return;
  }
  if (command == "verify" && (words.size() == 1 || words.size() == 2)) {
    verify_or_delete(words[0], words.size() == 2 ? words[1] : "");
    return;
  }
  if (!is_one_of(command, {"survey", "sites", "links", "pins", "plan"}) || words.size() != 2) {
    fail({"only TorchArchGuard's CMake and Python packages run this"});
  }
  FileSource file(words[0]);
  const std::string_view text = file.read(0, file.size(), "the request");
  if (command == "survey") {
    const SurveyRequest request = parse_survey_request(text, read_build_environment());
    write_if_changed(words[1], reply_text(to_json(run_survey(request)), request.caller));
  } else if (command == "sites") {
    const SurveyRequest request = parse_survey_request(text, read_build_environment());
    write_if_changed(words[1],
                     Json(target_sites(request.caller.python, request.caller.sites)).dump());
  } else if (command == "pins") {
    require_torch_to_stay(parse_survey_request(text, {}).caller, true);
    write_if_changed(words[1], "{}");
  } else if (command == "links") {
    const LinksRequest request = parse_links_request(text);
    const Json has_torch = Json::boolean(parse_link_line(request.links).has_torch);
    write_if_changed(words[1],
                     reply_text(Json::object().set("has_torch", has_torch), request.caller));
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
