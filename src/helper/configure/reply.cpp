#include "helper/configure/reply.hpp"

#include <iterator>
#include <utility>

#include "common/arch_plan/nvcc_flags.hpp"
#include "common/arch_plan/write_manifest.hpp"
#include "common/toolchain/torch_libraries.hpp"
#include "helper/configure/cuda_headers.hpp"

namespace torch_arch_guard {
namespace {

void write_cmake(std::string& script, const std::string& name, const Json& value) {
  if (value.kind() == Json::Kind::kObject) {
    for (const std::string& key : value.keys()) {
      write_cmake(script, concat({name, "_", key}), value[key]);
    }
    return;
  }
  Strings items;
  for (const Json& item : value.items()) {
    const bool nested = item.kind() == Json::Kind::kObject;
    items.push_back(nested ? decimal(static_cast<long long>(items.size())) : item.text());
    if (nested) write_cmake(script, concat({name, "_", items.back()}), item);
  }
  const std::string text = value.text() + join(items, ";");
  // A bracket argument expands nothing. Its fence must not occur in the value.
  std::string fence = "=";
  while (contains(text, "]" + fence)) fence += '=';
  append(script, {"set(", name, " [", fence, "[\n", text, "]", fence, "])\n"});
}

}  // namespace

Json to_json(const Survey& survey) {
  const Json from_files = Json::boolean(survey.machine.from_files);
  Json json = Json::object();
  Json machine = to_json(survey.machine).set("no_answer", survey.no_answer);
  json.set("machine", machine.set("from_files", from_files).dump());
  json.set("machine_files", survey.machine_files);
  json.set("nvcc", survey.nvcc).set("host", survey.host).set("no_compiler", survey.no_compiler);
  json.set("home", survey.home).set("cxx", survey.cxx);
  json.set("isolation", survey.isolation.explanation);
  json.set("wrong_torch", Json::boolean(survey.isolation.wrong_torch));
  json.set("arch_options", join(arch_options(), "|"));
  json.set("runtime_flags", survey.runtime_flags);
  json.set("runtime_link_flags", survey.runtime_link_flags);
  json.set("toolkit_includes", survey.toolkit_includes)
      .set("header_subdirectory", kHeaderSubdirectory);
  json.set("rocm_notice", survey.torch_rocm ? kRocmNotice : "");
  json.set("torch_rocm", Json::boolean(survey.torch_rocm));
  json.set("torch_standard", Json::number(survey.torch_standard));
  json.set("torch_libraries", Strings(std::begin(kTorchLibraries), std::end(kTorchLibraries)));
  json.set("torch_python", survey.torch_python);
  json.set("torch_wheel_includes", survey.torch_wheel_includes);
  json.set("torch_definitions", survey.torch_definitions);
  json.set("torch_python_definitions", survey.torch_python_definitions);
  const Outlook& outlook = survey.outlook;
  json.set("planned_gpus", outlook.gpus).set("list_to_export", outlook.list_to_export);
  json.set("simulates_gpus", Json::boolean(outlook.simulates_gpus));
  json.set("gpus_are_here", Json::boolean(outlook.gpus_are_here));
  json.set("known_architectures", outlook.known_architectures);
  json.set("planned_architectures", outlook.planned_architectures);
  json.set("keeps", Json::boolean(outlook.keeps));
  json.set("is_for_elsewhere", Json::boolean(outlook.is_for_elsewhere));
  json.set("switches_to_turn_on", outlook.switches_to_turn_on);
  json.set("switch_for_cpu", outlook.switch_for_cpu).set("if_no_gpu_code", outlook.if_no_gpu_code);
  json.set("expects_kernels", Json::boolean(outlook.expects_kernels));
  json.set("obstacle", outlook.obstacle).set("refusal", outlook.refusal);
  return json;
}

Json to_json(const Recipe& recipe) {
  Json sources = Json::array();
  for (const SourceRecipe& source : recipe.sources) {
    sources.add(
        Json::object().set("built", Json::boolean(source.built)).set("flags", source.flags));
  }
  Json json = Json::object();
  json.set("manifest", recipe.manifest ? to_json(*recipe.manifest).dump() : "");
  json.set("sources", std::move(sources));
  json.set("definitions", recipe.definitions).set("public_definitions", recipe.public_definitions);
  json.set("limited_api", recipe.limited_api);
  json.set("hook_definitions", recipe.hook_definitions);
  json.set("cuda_flags", recipe.cuda_flags).set("device_link_flags", recipe.device_link_flags);
  json.set("adopted_flags", recipe.adopted_flags);
  json.set("adopted_definitions", recipe.adopted_definitions);
  json.set("generated", recipe.generated).set("generated_flags", recipe.generated_flags);
  json.set("watched", recipe.watched);
  json.set("setting", join(recipe.setting, "\n")).set("summary", join(recipe.summary, "\n"));
  json.set("warning", join(recipe.warnings, "\n"));
  json.set("if_compiling_fails", recipe.if_compiling_fails);
  json.set("keeps", Json::boolean(recipe.keeps));
  return json;
}

std::string reply_text(const Json& reply, const Caller& caller) {
  if (!caller.is_cmake) return reply.dump();
  std::string script;
  write_cmake(script, "reply", reply);
  write_cmake(script, "reply_fields", reply.keys());
  return script;
}

}  // namespace torch_arch_guard
