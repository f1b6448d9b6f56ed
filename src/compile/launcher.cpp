#include "compile/launcher.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "compile/dependencies.hpp"
#include "compile/jobs.hpp"
#include "compile/legacy.hpp"
#include "compile/options_file.hpp"
#include "compile/precompiled.hpp"
#include "compile/shared_object.hpp"
#include "compile/stable_paths.hpp"
#include "compile/standard.hpp"
#include "host/first_error.hpp"
#include "host/folders.hpp"
#include "host/session.hpp"
#include "host/strings.hpp"
#include "host/torch_settings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::compile {
namespace {

struct Options {
  std::string folder;
  std::string torch;
  std::string project;
  std::string legacy;
  bool legacy_if_needed = false;
  int cuda_sources = 1;
  bool fast = true;
  bool is_runtime = false;
  Strings launcher;
};

bool is_on(std::string_view value) {
  if (const std::optional<bool> on = trim(value).empty() ? true : parse_switch(value)) return *on;
  fail({"TorchArchGuard: TORCH_ARCH_GUARD_FAST is ", quote(value), ".\nFix: set it to on or off."});
}

Options read_options(const Strings& words) {
  Options options;
  options.fast = is_on(os::environment("TORCH_ARCH_GUARD_FAST").value_or(""));
  for (std::string_view word : words) {
    if (!options.launcher.empty() || !starts_with(word, "--")) {
      options.launcher.emplace_back(word);
    } else if (take_prefix(word, "--folder=")) {
      options.folder = word;
    } else if (take_prefix(word, "--torch=")) {
      options.torch = word;
    } else if (take_prefix(word, "--project=")) {
      options.project = word;
    } else if (take_prefix(word, "--cuda-sources=")) {
      options.cuda_sources = take_number(word).value_or(1);
    } else if (take_prefix(word, "--fast=")) {
      options.fast = is_on(word) && options.fast;
    } else if (take_prefix(word, "--legacy=")) {
      options.legacy = word;
    } else if (word == "--if-needed") {
      options.legacy_if_needed = true;
    } else if (word == "--runtime") {
      options.is_runtime = true;
    } else {
      fail({"the launcher has no option ", quote(word)});
    }
  }
  return options;
}

class Launch {
 public:
  Launch(const Options& options, Command command, bool with_stand_ins)
      : options_(options),
        command_(std::move(command)),
        may_need_stand_ins_(!with_stand_ins && !options.legacy.empty()),
        cache_(folder_of(options.folder)),
        jobs_(folder_of(options.folder) + "/.jobs") {
    if (with_stand_ins)
      command_.flags = followed_by(command_.flags, stand_in_flags(options.legacy));
  }

  os::Finished run() {
    if (options_.is_runtime) {
      jobs_.wait_for(kLeanHost);
      return compile_once(command_, cache_);
    }
    headers_.way = options_.fast ? first_look(command_, options_.torch) : Way::kOff;
    if (headers_.way == Way::kLean) {
      jobs_.wait_for(kToPreprocess);
      try {
        headers_ = find_lean_headers(command_, cache_);
      } catch (const std::exception&) {
        headers_.way = Way::kNotPreprocessed;  // the compiler will say what is wrong, if anything
      }
    }
    os::Finished finished = compile(headers_.way == Way::kLean);
    if (finished.exit_code != 0 && may_need_stand_ins_ && misses_removed_names(finished.output))
      return finished;
    const bool was_interrupted = finished.exit_code > 128;
    if (headers_.way <= Way::kPrecompiled && finished.exit_code != 0 && !was_interrupted &&
        !ran_out_of_memory(finished.exit_code, finished.output)) {
      headers_.way = Way::kFellBack;
      finished = compile(false);
      if (finished.exit_code == 0 && os::exists(headers_.folder)) remember_failure();
    }
    if (finished.exit_code == 0) record(options_.folder, command_, headers_.way);
    if (ran_out_of_memory(finished.exit_code, finished.output)) finished.output += memory_advice();
    return finished;
  }

 private:
  os::Finished compile(bool lean) {
    Megabytes each = lean ? kLeanHost : kFullHost;
    if (command_.is_nvcc()) each = lean ? kLeanCuda : kFullCuda;
    if (command_.is_nvcc() && headers_.has_cutlass.value_or(false)) each = kCutlass;
    Command command = command_;
    const int threads = added_threads(headers_.has_cutlass ? each : kCutlass);
    if (threads > 1) command.flags.push_back("--threads=" + decimal(threads));
    const int own = own_threads(command, jobs_.resources().cores);
    jobs_.wait_for(each * std::clamp(own, 1, count_archs(command)));
    Corrections corrections = {{}, cache_.roots(), {}};
    if (lean) {
      if (const auto header = precompiled_header(command, headers_, cache_)) {
        command.flags.insert(command.flags.begin(), {"-include", *header});
        headers_.way = Way::kPrecompiled;
        corrections.added = headers_.below_first;
      }
      command.flags.insert(command.flags.begin(), "-I" + headers_.folder);
    }
    const bool is_shared = options_.fast && command.is_cached();
    if (is_shared) share_across_folders(command, corrections);
    os::Finished finished = run_compiler(command.words());
    if (threads > 1 && ran_out_of_memory(finished.exit_code, finished.output)) {
      may_add_threads_ = false;
      return compile(lean);
    }
    if (finished.exit_code == 0 && (lean || is_shared)) correct_dependencies(corrections);
    return finished;
  }

  void share_across_folders(Command& command, Corrections& corrections) const {
    if (command.is_nvcc()) spell_out_options(command);
    // Innermost first, as the project may hold the others.
    for (const auto& [folder, link] : {std::pair(folder_of(headers_.folder), "/.cache"),
                                       std::pair(folder_of(options_.torch), "/.packages"),
                                       std::pair(options_.project, "/.project")}) {
      if (const std::optional<std::string> alias = stable_alias(folder, options_.folder + link)) {
        respell(command, folder, *alias);
        corrections.aliases.emplace_back(*alias, folder);
      }
    }
    // With -g, both caches would tie the object to the current folder.
    setenv("CCACHE_NOHASHDIR", "1", 0);
    if (command.runs_through("sccache") && command.is_nvcc()) {
      hide_real_path(command, cache_);
    } else if (command.runs_through("sccache")) {
      command.flags.emplace_back("-fno-working-directory");
    }
  }

  void correct_dependencies(const Corrections& corrections) const {
    const std::string path = command_.dependency_file();
    const std::string rules = read_file(path);
    if (!rules.empty() && !write_file(path, corrected(rules, corrections))) {
      fail({"TorchArchGuard: cannot write ", quote(path), ".\nFix: make room on that disk."});
    }
  }

  // How many archs to have nvcc compile at once, if each takes that much; 1 leaves it alone.
  int added_threads(Megabytes each) const {
    // A compiler cache would take another number of threads for another program.
    if (!may_add_threads_ || own_threads(command_, 1) > 0 || !options_.fast || jobs_.are_named() ||
        command_.is_cached()) {
      return 1;
    }
    const int threads =
        nvcc_threads(jobs_.resources(), options_.cuda_sources, count_archs(command_), each);
    if (threads == 1) return 1;
    const os::Finished help = run_compiler(followed_by(command_.compiler, {"--help"}));
    return contains(help.output, "\n--threads") ? threads : 1;  // from CUDA 11.2 on
  }

  void remember_failure() const {
    cache_.store(headers_.failure, [&](const std::string& folder) {
      return write_file(folder + "/source", command_.source);
    });
  }

  std::string memory_advice() const {
    return concat({"TorchArchGuard: the compiler of ", printable(name_of(command_.source)),
                   " was killed, most likely for lack of memory: the build started with ",
                   decimal(jobs_.resources().memory), " MB free.\nFix: ",
                   jobs_.are_named() ? "lower -j or MAX_JOBS" : "build with MAX_JOBS=1",
                   own_threads(command_, 2) > 1 ? ", lower nvcc's --threads" : "",
                   ", or give the machine, container or job more memory.\n"});
  }

  const Options& options_;
  Command command_;
  bool may_need_stand_ins_;
  Cache cache_;
  Jobs jobs_;
  LeanHeaders headers_;
  bool may_add_threads_ = true;
};

// Reading a source only suggests whether it needs the stand-ins. The compiler has the last word.
os::Finished compile_source(const Options& options, const Command& command) {
  const bool may_choose = !options.legacy.empty() && options.legacy_if_needed;
  bool stand_ins = may_choose ? seems_legacy(command, options.torch) : !options.legacy.empty();
  os::Finished finished = Launch(options, command, stand_ins).run();
  if (may_choose && finished.exit_code != 0 &&
      (stand_ins ? contains(finished.output, options.legacy)
                 : misses_removed_names(finished.output))) {
    os::Finished other = Launch(options, command, !stand_ins).run();
    if (other.exit_code == 0 || !stand_ins) {
      finished = std::move(other);
      stand_ins = !stand_ins;
    }
  }
  if (finished.exit_code == 0 && stand_ins) {
    session::add({session::Kind::kAdapted, options.folder,
                  "added stand-ins for what torch and C++ have changed"});
  } else if (finished.exit_code != 0) {
    std::string error = first_error(finished.output);
    if (const std::string why = explain_lost_api(error); !why.empty()) {
      append(finished.output, {"TorchArchGuard: ", why, "\n"});
      append(error, {"\n", why});
    }
    session::add({session::Kind::kError, options.folder, error});
  }
  return finished;
}

}  // namespace

int launch(const Strings& words) {
  const auto divider = std::find(words.begin(), words.end(), "--");
  if (words.end() - divider < 2) fail({"no command follows --"});
  const Options options = read_options({words.begin(), divider});
  Strings given(divider + 1, words.end());
  if (!options.legacy.empty() && !options.torch.empty()) {
    const int standard = torch_cxx_standard(options.torch);
    if (const std::string old = raise_standard(given, standard); !old.empty()) {
      session::add(
          {session::Kind::kAdapted, options.folder,
           concat({"raised ", old, " to the C++", decimal(standard), " that torch needs"})});
    }
  }
  std::optional<Command> command = parse_command(options.launcher, given);
  const bool is_generated = command && starts_with(command->source, options.folder + "/");
  const bool steps_aside = options.is_runtime ? !options.fast : is_generated;
  if (!command || steps_aside || command->has_flag({"c++-header"})) {
    os::exec(followed_by(options.launcher, given));
  }
  command->real_program = real_program(command->compiler[0]);
  const os::Finished finished = compile_source(options, *command);
  std::fwrite(finished.output.data(), 1, finished.output.size(), stderr);
  return finished.exit_code;
}

}  // namespace torch_arch_guard::compile
