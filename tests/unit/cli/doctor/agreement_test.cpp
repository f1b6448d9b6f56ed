// These tests check that the guard, `check`, `doctor` and `pick` agree about random modules on
// random machines, all held in memory. tests/python/test_agreement.py does the same with real files
// and processes, and so runs far fewer cases.

#include <map>
#include <random>

#include "cli/doctor/checks/module_decision.hpp"
#include "cli/doctor/checks/pick.hpp"
#include "cli/doctor/environments.hpp"
#include "cli/inspect/file_verdict.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard::doctor {
namespace {

class RandomChoices {
 public:
  bool one_in(unsigned n) { return random_() % n == 0; }

  std::string one_of(std::string_view words) {
    const std::vector<std::string_view> all = split(words, " ");
    return std::string(all[random_() % all.size()]);
  }

  std::string gpu() { return one_of("3.5 6.1 7.0 7.5 8.0 8.6 8.7 8.9 9.0 10.0 10.3 12.0 12.1"); }

  Images archs(const std::string& cuda, Arch lowest = {}) {
    Images list;
    while (list.empty() || one_in(2)) {
      const Arch arch = cc(gpu());
      if (may_build(version(cuda), arch) && !(arch < lowest))
        insert(list, {ImageKind::kSass, arch});
    }
    return images(to_spec(list) + (one_in(2) ? "+PTX" : ""), cuda);
  }

 private:
  std::mt19937 random_{11};  // NOLINT(bugprone-random-generator-seed)
};

Manifest random_manifest(RandomChoices& random, const std::string& cuda) {
  Manifest manifest = built("8.0", cuda);
  manifest.name = "ops";
  if (random.one_in(4)) manifest.min_arch = cc(random.one_of("7.0 8.0"));
  const Arch lowest = manifest.min_arch.value_or(Arch{});
  manifest.images = random.archs(cuda, lowest);
  if (random.one_in(3)) manifest.groups.push_back({"fast", random.archs(cuda, lowest), true});
  if (random.one_in(4))
    manifest.groups.push_back({"lib", random.archs(cuda, lowest), false, random.one_in(2)});
  return manifest;
}

Environment random_environment(RandomChoices& random, const Manifest& manifest) {
  std::string gpus = random.gpu();
  while (random.one_in(3)) gpus += " " + random.gpu();
  Environment env = environment(gpus, {guarded(manifest)});
  if (!random.one_in(5))
    env.machine.driver = parse_driver(random.one_of("470 535 570 580 610"), "");
  const std::string cuda = random.one_in(6) ? random.one_of("11.8 12.8 13.0") : manifest.nvcc.text;
  Images all = random.archs(cuda);
  for (int more = 0; more < 5; ++more) insert(all, random.archs(cuda).front());
  env.torch = libtorch("2.9.0", cuda, to_spec(all));
  return env;
}

const Finding* finding_with(const Findings& findings, const Remedy& remedy) {
  for (const Finding& finding : findings) {
    if (to_json(finding.remedy).dump() == to_json(remedy).dump()) return &finding;
  }
  return nullptr;
}

void expect_agreement(const Environment& env, const Verdict& guard, const Remedy& remedy) {
  const Extension& module = env.extensions[0];
  const Decision load = decide_module(env, module);
  EXPECT_EQ(load.refuse, guard.severity == Severity::kError);
  EXPECT_EQ(load.message, decide(guard, "load").message);

  const Pick pick = pick_device(env);
  bool any_runs = false;
  for (const DeviceVerdict& judged : guard.devices) {
    any_runs = any_runs || judged.runs();
    const Status check =
        judge_file(module.files[0].code, judged.gpu, env.machine.driver_cuda()).status;
    EXPECT_EQ(check == Status::kIncompatible, judged.package_fit == PackageFit::kFails);
    EXPECT_EQ(check == Status::kJit, judged.package_fit == PackageFit::kJit);
    EXPECT_TRUE(!pick.device || pick.device->index != judged.device->index || judged.runs());
  }
  EXPECT_EQ(pick.device.has_value(), any_runs);

  Findings found;
  check_torch(env, found);
  check_extension_code(env, found);
  sort_findings(found);
  EXPECT_EQ(found[0].severity == Severity::kOk, guard.problem == Problem::kNone);
  EXPECT_TRUE(guard.severity != Severity::kError || found[0].severity == Severity::kError);
  // When libtorch is at fault, doctor judges it without the module, so doctor's remedy may keep
  // more GPUs than the guard's.
  if (remedy.action == Action::kRebuild || remedy.gpus_to_keep.empty()) {
    EXPECT_NE(finding_with(found, remedy), nullptr) << to_json(remedy).dump();
  }
}

// Checks that a rebuild which follows the remedy would give native code for the remedy's GPU.
void expect_a_rebuild_to_help(const Environment& env, const Manifest& old, const Remedy& remedy) {
  EXPECT_FALSE(remedy.archs.front().arch < old.min_arch.value_or(Arch{}));
  const Version nvcc = old.nvcc.version().value_or(Version{});
  const CudaRange range = remedy.toolkit.value_or(CudaRange{nvcc, nvcc});
  if (range.newest.major == 0) return;  // No toolkit suits this GPU, driver and torch.
  for (const Version cuda : {range.oldest, range.newest}) {
    for (const Image& image : remedy.archs) EXPECT_TRUE(may_build(cuda, image.arch));
    const Package rebuilt = package_of(built(torch_arch_list(remedy.archs), to_string(cuda)));
    for (const DeviceVerdict& judged : judge(rebuilt, env.cuda_torch(), env.machine).devices) {
      EXPECT_TRUE(judged.gpu != remedy.gpu || judged.package_fit == PackageFit::kNative);
    }
  }
}

TEST(Agreement, TheGuardCheckDoctorAndPickOnRandomModules) {
  RandomChoices random;
  std::map<Action, int> actions;
  for (int round = 0; round < 1500; ++round) {
    const Manifest manifest = random_manifest(random, random.one_of("11.8 12.1 12.8 13.0 13.3"));
    const Environment env = random_environment(random, manifest);
    const Package package = package_of(manifest);
    const Verdict guard = judge(package, env.cuda_torch(), env.machine);
    const Remedy remedy = choose_remedy(guard);
    SCOPED_TRACE(concat({"round ", decimal(round), ": ", decide(guard, "import").message}));
    ++actions[remedy.action];
    expect_agreement(env, guard, remedy);
    if (remedy.action == Action::kRebuild) expect_a_rebuild_to_help(env, manifest, remedy);
  }
  for (const Action action : {Action::kNone, Action::kRebuild, Action::kUseNewerGpu,
                              Action::kTorchForGpu, Action::kTorchForDriver}) {
    EXPECT_GT(actions[action], 10) << name_in(kActionNames, action);
  }
}

}  // namespace
}  // namespace torch_arch_guard::doctor
