// This file implements the `advise` command, which prints the torch builds to install.

#include <algorithm>
#include <utility>
#include <vector>

#include "cli/commands/advise_question.hpp"
#include "cli/commands/output.hpp"

namespace torch_arch_guard::cli {
namespace {

Strings gpu_names(const std::vector<Arch>& gpus) {
  Strings names;
  for (const Arch gpu : gpus) names.push_back(to_string(gpu));
  return names;
}

// Returns whether the choice's NVRTC or cuDNN fails on one of its GPUs.
bool is_partial(const Choice& choice) {
  return !choice.nvrtc_rejects.empty() ||
         !std::all_of(choice.gpus.begin(), choice.gpus.end(),
                      [&](Arch gpu) { return choice.build->cudnn_supports(gpu); });
}

const char* evidence_of(const Choice& choice) {
  const TorchBuild& build = *choice.build;
  if (build.jetpack) return "table";
  if (!build.read_from_binary) return "build scripts";
  return choice.torch == build.torch.release.text ? "binary" : "another patch";
}

std::string describe_code(const TorchBuild& build) {
  const std::string start = "It has " + to_spec(build.torch.images);
  if (build.jetpack) return start + ", according to a table; the command has not been run.";
  if (!build.read_from_binary) {
    return start + ", according to its publisher's build script; the command has not been run.";
  }
  return concat({start, ", and its cuDNN ", build.cudnn, build.cudnn.empty() ? "" : " ", "has ",
                 to_spec(build.cudnn_images), ", as read from the binaries."});
}

Json to_json(const Advice& advice) {
  Json choices = Json::array();
  for (const Choice& choice : advice.choices) {
    const TorchBuild& build = *choice.build;
    Json json = Json::object();
    json.set("torch", choice.torch).set("cuda", to_string(build.cuda));
    json.set("command", choice.command).set("publisher", to_string(build.publisher));
    json.set("torchvision", Json::optional(build.torchvision));
    json.set("torchaudio", Json::optional(build.torchaudio));
    json.set("archs", to_spec(build.torch.images)).set("gpus", gpu_names(choice.gpus));
    json.set("nvrtc_rejects", gpu_names(choice.nvrtc_rejects));
    json.set_text("cudnn", build.cudnn);
    json.set_text("cudnn_archs", build.read_from_binary ? to_spec(build.cudnn_images) : "");
    json.set_text("python", choice.python.major > 0 ? to_string(choice.python) : "");
    json.set("cpu", build.cpu).set_text("jetpack", build.jetpack ? build.jetpack->version : "");
    json.set("evidence", evidence_of(choice));
    json.set_text("toolkit_command", choice.toolkit_command);
    json.set("toolkit", choice.toolkit).set("notes", choice.notes);
    choices.add(std::move(json));
  }
  Json source;
  if (advice.source) {
    source = Json::object();
    source.set("torch", advice.source->torch).set("cuda", to_string(advice.source->cuda));
    source.set("arch_list", advice.source->arch_list).set("toolkit", advice.source->toolkit);
    source.set("commands", advice.source->commands);
  }
  Json json = Json::object();
  json.set("choices", std::move(choices)).set("source_build", std::move(source));
  json.set("notes", advice.notes);
  return json;
}

void print_setting(const Question& question, const Advice& advice) {
  for (const NamedMachine& named : question.machines) {
    const std::string& file = named.file;
    const Machine& machine = named.machine;
    if (machine.simulated) print_line("This machine is simulated.");
    const std::string driver = machine.driver ? describe(*machine.driver) : "any driver";
    for (const Device& device : machine.devices) {
      print_line(concat({"For ", describe(device), " (", driver, ")", file.empty() ? "" : " in ",
                         printable(file)}));
    }
  }
  const bool on_windows = question.machines[0].machine.platform == Platform::kWindows;
  const bool has_python = question.python && advice.uses_python;
  print_line(
      concat({"For ", has_python ? "Python " + to_string(question.python->version) : "any Python",
              on_windows ? " on Windows, " : " on Linux, ", advice.cpu}));
}

void print_advice(const Advice& advice) {
  for (const std::string& note : advice.notes) print_line("\n" + note);
  int number = 0;
  for (const Choice& choice : advice.choices) {
    const TorchBuild& build = *choice.build;
    print_line(concat(
        {"\n", decimal(++number), ". torch ", choice.torch, " for CUDA ", to_string(build.cuda),
         " (", to_string(build.publisher), ")", choice.gpus.empty() ? "" : " supports ",
         join(gpu_names(choice.gpus), " and "), is_partial(choice) ? " only in part" : ""}));
    for (const std::string_view line : split(choice.command_lines, "\n")) {
      print_line("     " + coloured(trim(line), Colour::kCyan));
    }
    print_line("   " + describe_code(build));
    for (const std::string& note : choice.notes) print_line("   " + note);
    print_line(concat(
        {"   To build extensions, ", choice.toolkit, choice.toolkit_command.empty() ? "." : ":"}));
    if (!choice.toolkit_command.empty()) print_line("     " + printable(choice.toolkit_command));
  }
  if (!advice.source) return;
  print_line(concat({"\nTo build torch ", advice.source->torch, " from source, ",
                     advice.source->toolkit, ", then:", advice.source->command_lines}));
}

}  // namespace

int run_advise(const AdviseOptions& options, Style style) {
  const Question question = parse_question(options);
  std::vector<Machine> machines;
  machines.reserve(question.machines.size());
  for (const NamedMachine& one : question.machines) machines.push_back(one.machine);
  const Advice advice =
      advise(machines, question.python ? &*question.python : nullptr, question.constraints);
  if (style == Style::kJson) {
    const Json simulated = Json::boolean(any_is_simulated(question.machines));
    print_line(to_json(advice).set("simulated", simulated).dump(true));
  } else {
    print_setting(question, advice);
    print_advice(advice);
  }
  return advice.cpu_only() ? kCannotRun : kFine;
}

}  // namespace torch_arch_guard::cli
