// These tests check that a mistake in the table of known errors fails with a clear message.

#include "cli/doctor/logs/table_builder.hpp"

#include <string>

#include "cli/doctor/environments.hpp"
#include "cli/doctor/logs/analysers.hpp"
#include "cli/doctor/logs/fix_steps.hpp"

namespace torch_arch_guard::logs {
namespace {

// Returns a table with one entry, which has a meaning and a phrase but no fix yet.
TableBuilder started_table() {
  TableBuilder table;
  table.add().meaning("It broke.").phrase("it is broken");
  return table;
}

std::string rejection_of(TableBuilder table) {
  return error_of([&] { table.finish(); });
}

TEST(TableBuilder, TheRealTableIsValid) { EXPECT_GT(known_errors().size(), 80U); }

TEST(TableBuilder, AFixJoinsItsTextAndItsSteps) {
  TableBuilder table = started_table();
  table.fix("Install it:").fix(install_requirement, "ninja").fix("\n").fix(find_failing_library);
  const doctor::Environment env = doctor::environment("8.6", {});
  EXPECT_THAT(format_fix(table.finish().at(0), {env, {}, {}, {}}),
              testing::StartsWith("Install it:\n  python -m pip install ninja\nStart the program"));
}

TEST(TableBuilder, RejectsAPlaceholderInPlaceOfPrintingIt) {
  EXPECT_EQ(rejection_of(started_table().fix("Update it:{upgarde}")),
            "internal error: the known error \"It broke.\" has a placeholder in "
            "\"Update it:{upgarde}\"; use a function of fix_steps.hpp.");
  EXPECT_THAT(rejection_of(started_table().fix(suggest_run, "{torch}")),
              HasSubstr("has a placeholder"));
  EXPECT_THAT(rejection_of(TableBuilder().add().meaning("{torch}").phrase("broken").fix("Fix.")),
              HasSubstr("has a placeholder"));
}

TEST(TableBuilder, RejectsAPhraseThatCouldNeverMatch) {
  EXPECT_THAT(rejection_of(started_table().fix("Fix.").phrase("this|that")),
              HasSubstr("has a pattern"));
  EXPECT_THAT(rejection_of(started_table().fix("Fix.").followed_by("this*that")),
              HasSubstr("has a pattern"));
  EXPECT_THAT(rejection_of(started_table().fix("Fix.").phrase("'a b c'")), HasSubstr("too short"));
  EXPECT_THAT(rejection_of(started_table().fix("Fix.").followed_by("abc")), HasSubstr("too short"));
}

TEST(TableBuilder, RejectsAnIncompleteEntry) {
  EXPECT_THAT(rejection_of(started_table()), HasSubstr("neither a fix nor an analyser"));
  EXPECT_THAT(rejection_of(TableBuilder().add().meaning("It broke.").fix("Fix.")),
              HasSubstr("has no phrase"));
  EXPECT_THAT(rejection_of(TableBuilder().add().phrase("broken").fix("Fix.")),
              HasSubstr("has no meaning"));
  EXPECT_THAT(error_of([] { TableBuilder().meaning("It broke."); }), HasSubstr("start with add()"));
  EXPECT_THAT(error_of([] { TableBuilder().add().followed_by("broken"); }),
              HasSubstr("before any phrase"));
}

TEST(TableBuilder, RejectsAFieldThatWouldBeIgnored) {
  EXPECT_THAT(rejection_of(started_table().proves(Id::kBuildTools).analyser(analyse_glibc_clash)),
              HasSubstr("has both"));
  EXPECT_THAT(error_of([] { started_table().meaning("It broke again."); }),
              HasSubstr("has `meaning` twice"));
  EXPECT_THAT(error_of([] { started_table().only_if(is_from_triton).only_if(is_killed_build); }),
              HasSubstr("has `only_if` twice"));
}

}  // namespace
}  // namespace torch_arch_guard::logs
