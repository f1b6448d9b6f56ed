#include "cli/run/sessions.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <ios>
#include <optional>
#include <set>
#include <system_error>
#include <vector>

#include "cli/run/cached_wheels.hpp"
#include "cli/run/nearby.hpp"
#include "cli/run/summary.hpp"
#include "cli/run/supervise.hpp"
#include "cli/run/target_machine.hpp"
#include "cli/run/unreached_builds.hpp"
#include "common/pyenv/torch_replacement.hpp"
#include "common/util/directories.hpp"
#include "common/util/install_layout.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "runtime/package/record.hpp"
#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard::run {
namespace {

using session::Kind;
using session::Note;

void end_session(const std::string& session) {
  std::error_code ignored;
  std::filesystem::remove_all(os::to_path(session), ignored);
}

Summary read_and_summarise(const std::string& session, const std::vector<Note>& notes, bool failed,
                           const std::vector<Distribution>& installed) {
  ModuleReader reader(installed, session);
  return summarise(notes, failed, [&](const Note& planned, const Note& linked) {
    return reader.read(planned, linked);
  });
}

#ifdef __linux__

// What the command has left, which may be changed once more by building uv's cached wheels again.
Summary examine_results(const Strings& command, const Variables& variables, const Options& options,
                        Ending& ending) {
  const std::string& session = variables[0].second;
  const Strings directories = nearby_directories(command);
  const auto find_installed = [&] {
    return new_distributions(session, session::notes_in(session), command, directories);
  };
  std::vector<Distribution> installed = find_installed();
  std::vector<CachedWheel> cached = doubtful_cached_wheels(installed, session, options);
  const std::optional<Strings> again = command_to_rebuild(command, cached);
  if (again && ending.succeeded()) {
    for (const CachedWheel& wheel : cached) {
      if (wheel.name.empty()) continue;
      std::fprintf(stderr, "torch-arch-guard: uv took %s from its cache, so it is built again.\n",
                   printable(wheel.name).c_str());
    }
    const Ending second = supervise(with_hooks(*again, layout::own_prefix()), variables);
    if (second.signal != 0) ending = second;
    installed = find_installed();
    cached = doubtful_cached_wheels(installed, session, options);
  }

  std::vector<Note> notes = session::take_notes(session);
  const auto notice = [&](const std::string& text) {
    if (!text.empty()) notes.push_back({Kind::kNotice, "", text});
  };
  for (const std::string& text : unreached_cmake_builds(directories, session)) notice(text);
  const bool has_built = std::any_of(notes.begin(), notes.end(), [](const Note& note) {
    return note.kind != Kind::kInstaller && note.kind != Kind::kWheel;
  });
  for (const Distribution& one : installed) {
    const std::string warning = warn_of_new_torch(one, options);
    const bool is_torch = warning.empty() && has_built && one.name() == "torch";
    notice(is_torch ? "the command installed torch " + printable(read_record(one.record).version)
                    : warning);
  }
  for (const CachedWheel& wheel : cached) notice(wheel.message);
  Summary summary = read_and_summarise(session, notes, ending.exit_code != 0, installed);
  for (const CachedWheel& wheel : cached) summary.is_broken = summary.is_broken || wheel.fails;
  return summary;
}

#endif

}  // namespace

Variables begin_session(Options& options, const Strings& piped, const Strings& command) {
#ifndef __linux__
  fail({"it works only on Linux."});
#endif
  const std::string session = session::begin();
  for (const std::string& text : piped) {
    options.machine_files.push_back(concat({session, "/machine-", digest(text)}));
    std::ofstream(os::to_path(options.machine_files.back()), std::ios::binary) << text;
  }
  try {
    options.users_list = users_arch_list(command);
    return variables_for(session, options, layout::own_prefix(), command);
  } catch (const Error&) {
    end_session(session);
    throw;
  }
}

std::string summary_of(const std::string& session) {
  const std::vector<Note> notes = session::take_notes(session);
  return read_and_summarise(session, notes, true, new_distributions(session, notes, {}, {})).text;
}

#ifdef __linux__

void run_session(const Strings& command, const Variables& variables, const Options& options) {
  Ending ending = supervise(with_hooks(command, layout::own_prefix()), variables);
  Summary summary;
  try {
    // Whoever sent a signal is waiting, so nothing more is examined.
    const auto unread = [](const Note&, const Note&) { return BuiltModule(); };
    summary = ending.signal != 0
                  ? summarise(session::take_notes(variables[0].second), false, unread)
                  : examine_results(command, variables, options, ending);
  } catch (const std::exception& error) {
    summary.text = concat({"torch-arch-guard: there is no summary: ", error.what(), "\n"});
  }
  std::fputs(summary.text.c_str(), stderr);
  end_session(variables[0].second);
  if (summary.is_broken && ending.succeeded()) ending.exit_code = 1;
  end_as(ending);
}

#endif

std::string refusal_to_replace(const std::string& torch, const std::string& version,
                               const std::string& source) {
  std::set<std::string> for_this_torch;
  for (const Note& note : session::notes_in(session::directory())) {
    if (note.kind == Kind::kPlanned && real_path(note.facts["torch"].text()) == real_path(torch)) {
      for_this_torch.insert(note.module);
    }
    if (note.kind == Kind::kLinked && for_this_torch.count(note.module) > 0 &&
        !manifest_from_json(note.facts).oldest_torch) {
      return refuse_replacement(torch, {version, source});
    }
  }
  return "";
}

}  // namespace torch_arch_guard::run
