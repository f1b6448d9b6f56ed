// Once per target: its flags, its manifest and its part of the summary.

#include <algorithm>
#include <utility>

#include "configure/protocol.hpp"
#include "host/commands.hpp"
#include "host/torch_settings.hpp"
#include "plan/choose_toolkit.hpp"
#include "plan/install_toolkit.hpp"
#include "plan/nvcc_flags.hpp"
#include "plan/spec.hpp"
#include "plan/summary.hpp"
#include "plan/write_manifest.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/binary/library.hpp"
#include "runtime/support/os.hpp"
#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {
namespace {

// The body of a C++ string literal. Octal escapes, unlike hexadecimal ones, end by themselves.
std::string string_literal(std::string_view text) {
  std::string literal;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_alphanumeric(c) || contains(" {}[]:,._+-", std::string_view(&c, 1))) {
      literal += c;
    } else if (c == '"') {
      literal += "\\\"";
    } else {
      append(literal, {"\\", decimal(byte / 64), decimal(byte / 8 % 8), decimal(byte % 8)});
    }
  }
  return literal;
}

bool is_static_file(std::string_view item) {
  return ends_with(item, ".a") || ends_with(item, ".o") || ends_with(item, ".lib") ||
         ends_with(item, ".obj");
}

bool is_library_file(std::string_view item) {
  return !starts_with(item, "-") && (is_static_file(item) || contains(item, ".so"));
}

// Whose device code may come with a linker argument or an imported target.
Prebuilt prebuilt_code_in(std::string_view item) {
  std::string_view name = item.substr(item.find_last_of("/\\:") + 1);
  if (!take_prefix(name, "-l")) take_prefix(name, "lib");
  for (const char* family :
       {"cublas", "cudnn", "cufft", "curand", "cuso", "cusp", "nccl", "npp", "nv"}) {
    if (starts_with(name, family) && contains(name, "_static")) return Prebuilt::kNvidia;
  }
  return is_static_file(item) || starts_with(item, "-l") ? Prebuilt::kOther : Prebuilt::kNone;
}

class TargetPlanner {
 public:
  TargetPlanner(const Arguments& arguments, Reply& reply)
      : arguments_(arguments),
        reply_(reply),
        request_(arguments.request()),
        machine_(load_machine(arguments["machine"])) {
    if (!arguments["torch"].empty()) libtorch_ = read_libtorch(arguments["torch"]);
  }

  void run() {
    manifest_.name = arguments_["name"];
    if (const std::string policy = arguments_["POLICY"]; !policy.empty()) {
      manifest_.policy = parse_policy(policy, "POLICY");
    }
    // A project's typo is reported even where a person's list would override it.
    for (const Wish& wish : request_.wishes) {
      if (wish.spec.empty() || wish.spec != arguments_["project_ARCHS"]) continue;
      if (wish.rule == Rule::kProject) parse_spec(wish.spec, wish.origin);
    }
    if (libtorch_) {
      manifest_.torch.text = libtorch_->release.text.empty() ? "unknown" : libtorch_->release.text;
      manifest_.cxx11_abi = torch_cxx11_abi(arguments_["torch"]);
    }
    for (const char* reason : {"has_cuda", "group", "adopted_shared"}) {
      if (!manifest_.nvcc && !arguments_[reason].empty()) plan_cuda();
    }
    for (const std::string& path : arguments_.all("static_part")) add_part(path, false);
    for (const std::string& path : arguments_.all("shared_part")) add_part(path, true);
    manifest_.relocatable = manifest_.relocatable || !arguments_["relocatable"].empty();
    Strings files = arguments_.all("prebuilt_file");
    manifest_.prebuilt = parse_prebuilt(arguments_["prebuilt"]);
    for (const std::string& item : arguments_.all("link")) {
      manifest_.prebuilt = std::max(manifest_.prebuilt, prebuilt_code_in(item));
      if (is_library_file(item)) files.push_back(item);
    }
    manifest_.static_libraries =
        !arguments_["static_libraries"].empty() || !arguments_["static_part"].empty();
    manifest_.cpu_only = !manifest_.nvcc && manifest_.prebuilt != Prebuilt::kNvidia &&
                         std::none_of(files.begin(), files.end(), may_hold_fatbins);
    if (manifest_.cpu_only) lines_.push_back(summary_line("archs", "none: a CPU-only build"));

    const std::string json = to_json(manifest_).dump();
    write_file(arguments_["manifest"], json);
    reply_.set("manifest_literal", string_literal(json));
    reply_.set("summary", join(lines_, "\n"));
  }

 private:
  const Libtorch* torch() const { return libtorch_ ? &*libtorch_ : nullptr; }

  Toolkit enabled_toolkit() const {
    if (!arguments_["nvcc"].empty()) return query_toolkit(arguments_["nvcc"]);
    if (libtorch_) check_libtorch(request_, machine_, *libtorch_);
    if (!arguments_["no_compiler"].empty()) fail({arguments_["no_compiler"]});
    fail({"it has CUDA sources, but no nvcc was found.\nFix: ",
          toolkit_to_install(machine_, torch()), ", or set CUDA_HOME to where it is."});
  }

  Plan plan_or_name_a_better_toolkit(const Toolkit& toolkit) const {
    try {
      return make_plan(request_, machine_, toolkit, torch());
    } catch (const Error& error) {
      const std::vector<Toolkit> better =
          usable_toolkits(find_toolkits(arguments_.all("site")), request_, machine_, torch());
      if (better.empty()) throw;
      const std::optional<HostCompiler> host = find_host_compiler(better[0]);
      fail({error.what(), "\nnvcc ", to_string(better[0].version), " is installed and would work. ",
            arguments_.from_cmake() ? "Configure a clean build folder" : "Build", " with\n  ",
            arguments_.nvcc_setting(better[0].nvcc),
            host ? concat({" ", arguments_.host_setting(), shell_word(host->path)}) : ""});
    }
  }

  void plan_cuda() {
    const Toolkit toolkit = enabled_toolkit();
    const Plan plan = plan_or_name_a_better_toolkit(toolkit);
    manifest_.nvcc = toolkit.release;
    manifest_.isa = query_isa(toolkit);
    manifest_.rule = plan.rule;
    if (!arguments_["has_cuda"].empty()) manifest_.images = plan.images;
    const NvccFlags own_flags = read_nvcc_flags(arguments_.all("nvcc_flag"));
    reply_.set_list("flags", own_flags.for_compiling(gencode_flags(plan)));
    reply_.set_list("link_flags", gencode_flags(plan));
    reply_.set_list("own_flags", own_flags.others);
    NvccFlags link_flags = read_nvcc_flags(arguments_.all("dlink_flag"));
    if (link_flags.lto) link_flags.others.emplace_back("-dlto");
    reply_.set_list("own_dlink_flags", link_flags.others);
    Strings other_flags = compression_flags(toolkit, machine_);
    // The owner of an old GPU need not hear, for every file, that it is old.
    if (last_driver_branch(plan.images.front().arch)) {
      other_flags.emplace_back("-Wno-deprecated-gpu-targets");
    }
    reply_.set_list("other_flags", other_flags);
    std::string fingerprint = concat({toolkit.release.text, " ", manifest_.torch.text});
    for (const char* unseen_flags : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
      fingerprint += os::environment(unseen_flags).value_or("");
    }
    reply_.set("fingerprint", fingerprint);

    Strings setting = describe_setting(machine_, toolkit, torch());
    if (const std::string host = arguments_["chosen_host"]; !host.empty()) {
      setting.push_back(summary_line("chose", concat({"that nvcc, with host compiler ", host})));
    }
    reply_.set("setting", join(setting, "\n"));
    reply_.set("warning", plan.warning);
    lines_ = describe_plan(plan);
    if (!own_flags.spec.empty() && plan.rule != Rule::kProject) {
      lines_.push_back(summary_line(
          "notice", concat({plan.why, " overrides the project's nvcc flags: ", own_flags.spec})));
      reply_.set("if_compiling_fails",
                 concat({"these sources were compiled for ", to_spec(plan.images), " (", plan.why,
                         "), but may only support ", own_flags.spec, " (the project's nvcc flags).",
                         "\nFix: unset that variable, or take the other archs out of it."}));
    }
    if (plan.only_for_these_gpus && !arguments_["may_become_wheel"].empty()) {
      lines_.push_back(summary_line(
          "notice", concat({"a wheel built for these GPUs alone is not fit to publish: for a "
                            "release, set TORCH_CUDA_ARCH_LIST=",
                            libtorch_ ? "torch" : "common"})));
    }

    manifest_.min_arch = parse_capability(request_.min_arch);
    for (const std::string& name : arguments_.all("adopted_shared")) {
      manifest_.groups.push_back({name, plan.images, false, true});
    }
    for (const std::string& text : arguments_.all("group")) {
      const std::string name = text.substr(0, text.find('|'));
      const Plan part = plan_for_sources(plan, std::string(after(text, "|")), toolkit);
      manifest_.groups.push_back({name, part.images, true});
      reply_.set_list("group_flags_" + name, own_flags.for_compiling(gencode_flags(part)));
      const std::string archs = part.images.empty() ? "left out" : to_spec(part.images);
      lines_.push_back(summary_line("group", concat({name, ": ", archs})));
    }
  }

  // A linked library that has a plan of its own.
  void add_part(const std::string& path, bool external) {
    Manifest part = manifest_from_json(Json::parse(read_text(path)));
    if (!part.images.empty()) part.groups.insert(part.groups.begin(), {part.name, part.images});
    for (Group& group : part.groups) {
      group.external = group.external || external;
      const auto same_name = [&](const Group& other) { return other.name == group.name; };
      if (std::none_of(manifest_.groups.begin(), manifest_.groups.end(), same_name)) {
        manifest_.groups.push_back(std::move(group));
      }
    }
    manifest_.relocatable = manifest_.relocatable || part.relocatable;
    if (!manifest_.nvcc) {
      manifest_.nvcc = part.nvcc;
      manifest_.isa = part.isa;
      manifest_.rule = part.rule;
    }
  }

  const Arguments& arguments_;
  Reply& reply_;
  Request request_;
  Machine machine_;
  std::optional<Libtorch> libtorch_;
  Manifest manifest_;
  Strings lines_;
};

}  // namespace

void plan_target(const Arguments& arguments, Reply& reply) {
  TargetPlanner(arguments, reply).run();
}

}  // namespace torch_arch_guard
