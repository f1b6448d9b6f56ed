// These tests cover the build helper's protocol: how it parses a request, which build settings it
// computes, and how it formats the reply.
#include "builders.hpp"
#include "helper/configure/reply.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kSm86 = "-gencode=arch=compute_86,code=sm_86";

TargetRequest target(const std::string& lines, const BuildEnvironment& environment = {}) {
  return parse_target_request("name=m\nkind=module\n" + lines, environment);
}

TargetFacts with_nvcc(const std::string& release = "13.0") {
  TargetFacts facts;
  facts.toolkit = toolkit(release, "7.5 8.6 9.0 12.0");
  return facts;
}

BuildSettings settings_for(const std::string& lines) {
  return make_build_settings(target(lines), with_nvcc());
}

std::string error_for(const std::string& lines) {
  return error_of([&] { settings_for(lines); });
}

std::string group(const std::string& name, const std::string& archs, const std::string& file) {
  return concat({"group=", name, "\ngroup_archs=", archs, "\ngroup_source=", file,
                 "\ncuda_source=", file, "\n"});
}

TEST(Request, KeepsValuesWhole) {
  const TargetRequest request = target("no_compiler=a=b\n [c;\r\nlink=-la\nlink=\nlink=-lb");
  EXPECT_EQ(request.compiler_error, "a=b\n[c;");
  EXPECT_THAT(request.links, ElementsAre("-la", "-lb"));
}

TEST(Request, RejectsUnknownKeysAndInvalidValues) {
  EXPECT_EQ(error_for("choose=1"), "the request has the unknown key \"choose\"");
  EXPECT_THAT(error_of([] { parse_detection_request("name=m", {}); }), HasSubstr("unknown key"));
  EXPECT_THAT(error_of([] { parse_target_request("kind=x", {}); }), HasSubstr("no kind"));
  EXPECT_THAT(error_for("group_archs=9.0"), HasSubstr("before any group"));
  EXPECT_THAT(error_for("TORCH_CUDA_ARCH_LIST=8.6\narchs=8.6+PXT"), HasSubstr("is not an arch"));
}

TEST(Request, NamesGroupsByTheRulesOfCMakeOrPython) {
  const std::string unnamed = group("", "9.0", "/a.b/2d-\xC3\xA9.x.cu");
  EXPECT_EQ(target(unnamed).groups[0].name, "2d__");
  EXPECT_EQ(target(unnamed + "cmake=1").groups[0].name, "_2d___");
  EXPECT_THAT(error_for(group("a-b", "9.0", "/k.cu")), HasSubstr("only letters"));
  EXPECT_THAT(error_for(group("", "9.0", "/a/k.cu") + group("", "9.0", "/b/k.cu")),
              HasSubstr("are called 'k'"));
  EXPECT_THAT(error_for(group("a", "9.0", "/k.cu") + group("b", "9.0", "/k.cu")),
              HasSubstr("in two groups"));
}

TEST(BuildSettings, WithoutGroupsTheArchFlagsGoOnTheTarget) {
  const BuildSettings settings =
      settings_for("cuda_source=/k.cu\nnvcc_flag=-O3\nnvcc_flag=-code=sm_86");
  EXPECT_THAT(settings.cuda_flags, ElementsAre("-O3", kSm86));
  EXPECT_THAT(settings.sources.at(0).flags, IsEmpty());
  Strings renamed = {"PyInit_m=PyInit_m_unguarded"};
#ifdef __GLIBC__
  renamed.emplace_back("PyModExport_m=PyModExport_m_unguarded");
#endif
  EXPECT_EQ(settings.hook_definitions, renamed);
  EXPECT_THAT(settings.generated, ElementsAre("manifest.cpp", "import_hook.cpp"));
}

TEST(BuildSettings, WarnsWhenVisualStudioIgnoresTheChosenNvcc) {
  const std::string lines =
      "cmake=1\ncuda_source=/k.cu\nchosen_nvcc=C:/CUDA/v13.0/bin/nvcc.exe\ncuda_toolset=13.2\n";
  EXPECT_THAT(settings_for(lines + "nvcc=c:/cuda/v13.0/bin/nvcc.exe").warnings, IsEmpty());
  EXPECT_THAT(settings_for(lines + "nvcc=C:/CUDA/v13.2/bin/nvcc.exe").warnings,
              ElementsAre("Visual Studio's generator took C:/CUDA/v13.2/bin/nvcc.exe, not "
                          "C:/CUDA/v13.0/bin/nvcc.exe.\nFix: to use that, configure a clean build "
                          "directory with -G Ninja, or with -T cuda=C:/CUDA/v13.0"));
}

TEST(BuildSettings, AFreeThreadedPythonUsesOnlyTheStableAbiOfTorch) {
  TargetFacts facts;
  facts.torch.emplace().release = {"2.16.0"};
  const BuildSettings settings =
      make_build_settings(target("stable_abi=default\nfree_threaded=1"), facts);
  EXPECT_THAT(settings.definitions, testing::Contains("TORCH_TARGET_VERSION=0x020a000000000000"));
  EXPECT_EQ(settings.limited_api, "");
  EXPECT_EQ(settings.manifest.value_or(Manifest()).oldest_python, std::nullopt);
}

TEST(BuildSettings, WithGroupsTheArchFlagsGoOnEachSource) {
  const BuildSettings settings =
      settings_for("archs=8.6\nsource=/m.cpp\ncuda_source=/k.cu\n" + group("n", "8.0", "/n.cu") +
                   group("off", "9.0a", "/h.cu"));
  EXPECT_THAT(settings.cuda_flags, IsEmpty());
  EXPECT_THAT(settings.sources.at(0).flags, IsEmpty());
  EXPECT_THAT(settings.sources.at(1).flags, ElementsAre(kSm86));
  EXPECT_THAT(settings.sources.at(2).flags, ElementsAre(kSm86));
  EXPECT_FALSE(settings.sources.at(3).built);
  EXPECT_THAT(settings.public_definitions, ElementsAre("TORCH_ARCH_GUARD_HAS_N=1"));
}

TEST(BuildSettings, GroupsMayShareAMacroOnlyIfBothOrNeitherAreBuilt) {
  const std::string twins = group("fast", "8.0", "/a.cu") + group("Fast", "9.0", "/b.cu");
  EXPECT_THAT(settings_for(twins + "archs=8.6 9.0").public_definitions,
              ElementsAre("TORCH_ARCH_GUARD_HAS_FAST=1"));
  EXPECT_THAT(error_for(twins + "archs=8.6"), HasSubstr("share TORCH_ARCH_GUARD_HAS_FAST"));
}

TEST(BuildSettings, PassesTheHostCompilerUnlessCMakeOrTheProjectDoes) {
  const std::string start = "archs=8.6\ncuda_source=/k.cu\nchosen_host=g++-11\n";
  EXPECT_THAT(settings_for(start).cuda_flags, ElementsAre("-ccbin", "g++-11", kSm86));
  EXPECT_THAT(settings_for(start + "cmake=1").cuda_flags, ElementsAre(kSm86));
  EXPECT_THAT(settings_for(start + "nvcc_flag=-ccbin=x").cuda_flags,
              ElementsAre("-ccbin=x", kSm86));
}

TEST(BuildSettings, AdoptedLibrariesAreRebuiltWhenTheToolchainChanges) {
  const std::string lines = "archs=8.6\nadopted_static=k";
  const Strings before = settings_for(lines).adopted_definitions;
  BuildEnvironment environment;
  environment.nvcc_flags = "-lineinfo";
  TargetFacts with_torch = with_nvcc();
  with_torch.torch = libtorch("2.9.0", "13.0", "8.6");
  EXPECT_NE(make_build_settings(target(lines, environment), with_nvcc()).adopted_definitions,
            before);
  EXPECT_NE(make_build_settings(target(lines), with_nvcc("13.1")).adopted_definitions, before);
  EXPECT_NE(make_build_settings(target(lines), with_torch).adopted_definitions, before);
}

TEST(BuildSettings, ATargetWithoutCudaSourcesIsCheckedOnlyOnRequestOrAsACpuFallback) {
  const auto policy = [](const std::string& lines, bool links_kernels) {
    TargetFacts facts;
    facts.linked.may_have_kernels = links_kernels;
    return make_build_settings(target(lines), facts).manifest.value_or(Manifest()).policy;
  };
  for (const bool links_kernels : {false, true}) {
    EXPECT_EQ(policy("", links_kernels), Policy::kOff);
    EXPECT_EQ(policy("policy=warn", links_kernels), Policy::kWarn);
    EXPECT_EQ(policy("is_fallback=1", links_kernels), Policy::kError);
    EXPECT_EQ(policy("cmake=1", links_kernels), Policy::kError);
    EXPECT_EQ(policy("unmodified=1", links_kernels), Policy::kOff);
    EXPECT_EQ(policy("unmodified=1\ncmake=1", links_kernels), Policy::kOff);
  }
}

TEST(BuildSettings, AKeptModuleWithSiblingsOnlyWarnsIfAllItsArchsAreSpecific) {
  const auto policy = [](const std::string& list) {
    BuildEnvironment environment;
    environment.run_arch = "keep";
    environment.projects_list = list;
    const std::string lines = "unmodified=1\nhas_siblings=1\ncuda_source=/k.cu";
    const BuildSettings settings = make_build_settings(target(lines, environment), with_nvcc());
    return settings.manifest.value_or(Manifest()).policy;
  };
  EXPECT_EQ(policy("9.0a"), Policy::kWarn);
  EXPECT_EQ(policy("9.0a 12.0"), Policy::kError);
}

TEST(BuildSettings, APrebuiltEntryPointGetsNoHook) {
  TargetFacts facts;
  facts.linked.has_entry_point = true;
  const BuildSettings settings = make_build_settings(target("cmake=1"), facts);
  EXPECT_THAT(settings.hook_definitions, IsEmpty());
  EXPECT_THAT(settings.summary, testing::Contains("  notice  its import is not checked"));
  EXPECT_TRUE(settings.manifest.value_or(Manifest()).no_import_hook);
  EXPECT_FALSE(
      make_build_settings(target("cmake=1"), {}).manifest.value_or(Manifest()).no_import_hook);
}

TEST(BuildSettings, TheNoticeSaysWhenLinkedKernelsWouldEnableTheCheck) {
  TargetFacts facts;
  facts.linked.may_have_kernels = true;
  EXPECT_THAT(make_build_settings(target("unmodified=1"), facts).summary,
              ElementsAre(HasSubstr("checked only if kernels are linked into it")));
  EXPECT_THAT(make_build_settings(target(""), facts).summary,
              ElementsAre(HasSubstr("is not checked")));
}

TEST(Request, AnEmptyPythonListIsBlankInAnOptionOrAVariable) {
  BuildEnvironment environment;
  environment.requested_archs = {{Rule::kEnvironment, "the variable", "[]"}};
  EXPECT_EQ(winning_arch_list(target("TORCH_CUDA_ARCH_LIST=[]", environment).caller.archs),
            nullptr);
}

TEST(BuildSettings, ARocmBuildKeepsItsFlagsUnchanged) {
  TargetFacts facts;
  facts.torch.emplace().rocm = true;
  const BuildSettings settings =
      make_build_settings(target(group("", "9.0a", "/k.cu") + "nvcc_flag=-O3"), facts);
  EXPECT_FALSE(settings.manifest);
  EXPECT_TRUE(settings.sources.at(0).built);
  EXPECT_THAT(settings.cuda_flags, ElementsAre("-O3"));
}

TEST(LinkLine, IsReadAsTheLinkerReadsIt) {
  const LinkLine line = parse_link_line({"-L", "/a", "-Wl,-L/b,-rpath,/c.so,-Bstatic", "-lk",
                                         "LINKER:-Bdynamic", "SHELL:-l m -z now", "-l:x.a",
                                         "/t/libtorch.so", "/d/libtorch_ops.a", "-pthread"});
  EXPECT_THAT(line.directories, ElementsAre("/a", "/b"));
  EXPECT_TRUE(line.has_torch);
  Strings first_files;
  for (const LinkedLibrary& library : line.libraries) first_files.push_back(library.files[0]);
  EXPECT_THAT(first_files, ElementsAre("libk.a", "libm.so", "x.a", "/d/libtorch_ops.a"));
}

TEST(Reply, AlwaysHasEveryField) {
  EXPECT_EQ(to_json(BuildSettings()).keys(), to_json(settings_for("cuda_source=/k.cu")).keys());
  EXPECT_EQ(Json::parse(reply_text(to_json(Detection()), {}))["host"].kind(), Json::Kind::kString);
}

TEST(Reply, QuotesValuesSoThatCMakeExpandsNothing) {
  Caller cmake;
  cmake.is_cmake = true;
  EXPECT_EQ(reply_text(Json::parse(R"({"a": "${x}]=]", "b": [{"c": ["1", "2"]}]})"), cmake),
            "set(reply_a [==[\n${x}]=]]==])\n"
            "set(reply_b_0_c [=[\n1;2]=])\n"
            "set(reply_b [=[\n0]=])\n"
            "set(reply_fields [=[\na;b]=])\n");
}

}  // namespace
}  // namespace torch_arch_guard
