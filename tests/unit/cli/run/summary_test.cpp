// Tests the summary that `run` prints after a command, and when `run` fails although the command
// succeeded.

#include "cli/run/summary.hpp"

#include "builders.hpp"
#include "common/arch_plan/write_manifest.hpp"

namespace torch_arch_guard::run {
namespace {

using LoadResult = BuiltModule::LoadResult;
using session::Kind;
using session::Note;
using testing::Not;

// Returns the summary of a session that built "ops" for sm_86 and torch 2.16.0, on a matching GPU.
Summary summary_after_building(const BuiltModule& module, bool is_python_module = true) {
  Manifest manifest = built("8.6+PTX", "13.0");
  manifest.torch = {"2.16.0"};
  manifest.no_import_hook = !is_python_module;
  const Json facts = Json::object().set("machine", to_json(machine("8.6")));
  const std::vector<Note> notes = {{Kind::kPlanned, "work", "ops", facts},
                                   {Kind::kLinked, "work", "ops.so", to_json(manifest)}};
  return summarise(notes, false, [&](const Note&, const Note&) { return module; });
}

Libtorch torch_of(const std::string& release) { return libtorch(release, "13.0", "8.0 9.0"); }

TEST(RunSummary, OnlyAModuleThatIsKnownToLoadIsSaidToRun) {
  const Summary works = summary_after_building({torch_of("2.16.1"), LoadResult::kWorks});
  EXPECT_THAT(works.text, HasSubstr("ops: 8.6+PTX, runs on"));
  EXPECT_FALSE(works.is_broken);
  const Summary unknown = summary_after_building({});
  EXPECT_THAT(unknown.text, HasSubstr("ops: 8.6+PTX, has code for"));
  EXPECT_FALSE(unknown.is_broken);
}

TEST(RunSummary, AModuleThatCannotBeImportedFailsTheCommand) {
  const BuiltModule replaced = {torch_of("2.9.0"), LoadResult::kWorks};
  const BuiltModule unlinked = {torch_of("2.16.0"), LoadResult::kLacksSymbol,
                                "undefined symbol: f"};
  for (const BuiltModule& module : {replaced, unlinked}) {
    EXPECT_TRUE(summary_after_building(module).is_broken);
    EXPECT_THAT(summary_after_building(module).text, Not(HasSubstr("runs on")));
  }
  EXPECT_THAT(summary_after_building(unlinked).text, HasSubstr("undefined symbol: f\n      Fix: "));
}

TEST(RunSummary, WhatTheUserMayStillSupplyIsReportedButIsNoFailure) {
  const Summary library =
      summary_after_building({torch_of("2.16.0"), LoadResult::kLacksLibrary, "libx.so"});
  EXPECT_THAT(library.text, HasSubstr("cannot be imported\n      libx.so\n"));
  EXPECT_FALSE(library.is_broken);
  const Summary part =
      summary_after_building({torch_of("2.16.0"), LoadResult::kLacksSymbol, "f"}, false);
  EXPECT_THAT(part.text, HasSubstr("cannot be loaded by itself"));
  EXPECT_FALSE(part.is_broken);
}

TEST(RunSummary, AnErrorOfTheWholeProjectCountsOnlyIfTheCommandFailed) {
  const std::vector<Note> notes = {{Kind::kError, "", "no nvcc"}};
  const auto read = [](const Note&, const Note&) { return BuiltModule(); };
  EXPECT_EQ(summarise(notes, false, read).text, "");
  EXPECT_THAT(summarise(notes, true, read).text, HasSubstr("The first error:\n  no nvcc\n"));
}

}  // namespace
}  // namespace torch_arch_guard::run
