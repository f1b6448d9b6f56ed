// These tests cover how `inspect` finds GPU code in binaries and in the archives that hold them.
#include "cli/inspect/inventory.hpp"

#include "binaries.hpp"
#include "cli/inspect/read_binary.hpp"
#include "cli/inspect/scanner.hpp"

namespace torch_arch_guard::make {
namespace {

std::string describe(const Contents& contents) {
  constexpr std::string_view kPlacements[] = {"", "input:", "embedded:"};
  Strings words;
  for (const CodeUnit& unit : contents.units) {
    words.push_back(
        concat({name_in(kPlacements, unit.placement), to_spec(unit.fatbin.images(), ","),
                unit.has_kernels ? "" : "(empty)"}));
  }
  return join(words, " ");
}

std::string code_of(Source& file) {
  Budget budget(file.size());
  return describe(read_binary(file, format_of_named(file), {}, budget));
}

std::string inventory_of(Source& file) {
  Inventory inventory;
  take_inventory(file, "in", {}, inventory);
  Strings lines;
  for (const Contents& one : inventory.files) lines.push_back(one.path + "=" + describe(one));
  for (const Unreadable& one : inventory.errors) lines.push_back(one.path + " " + one.cause);
  return join(lines, "; ");
}

Bytes library(const Bytes& code) { return elf({{".nv_fatbin", code}}); }

TEST(Scanner, FindsAFatbinAcrossTheEdgesOfItsReadsAndSkipsFalseMatches) {
  for (const std::size_t edge : {64, 61 + (128 << 10)}) {
    for (std::size_t at = edge - 4; at <= edge; ++at) {
      const Bytes bytes = patched(Bytes(at, 'P'), 8, u32({0xBA55ED50})) + fatbin_for(75);
      MemorySource file(bytes);
      Budget budget(0);
      const ReadOptions options;
      Scanner scanner(file, options, budget);
      scanner.scan(0, file.size());
      const std::vector<Scanner::Found> found = scanner.finish();
      ASSERT_EQ(found.size(), 1U) << at;
      EXPECT_EQ(found[0].unit.fatbin.offset, at);
    }
  }
}

TEST(Scanner, UnpacksTheFirstImageAndThoseThatTheGpusWouldLoad) {
  const std::string large(9000, 'z');  // An image this large is unpacked on another thread.
  const Bytes bytes =
      fatbin(entry(kCubin, 75, cubin(75, {"a"})) + entry(kCubin, 80, cubin(80, {large, "a"})) +
             entry(kCubin, 90, cubin(90, {"c"})));
  const auto names = [&](const ReadOptions& options) {
    MemorySource file(bytes);
    Budget budget(0);
    return read_binary(file, Format::kFatbin, options, budget).units.at(0).kernels;
  };
  EXPECT_EQ(names({Depth::kKernelNames, {}, {}}), Strings{"a"});
  EXPECT_EQ(names({Depth::kKernelNames, {{86}}, {}}), (Strings{"a", large}));
  EXPECT_EQ(names({Depth::kKernels, {{86}}, {}}), Strings{});
}

TEST(ReadBinary, PlacementsAndDamage) {
  const Bytes a = fatbin_for(75);
  const Bytes b = fatbin_for(80);
  const Bytes broken = fatbin(entry(kCubin, 80, cubin(0)));
  const Bytes two = elf({{".nv_fatbin", a}, {".rodata", b}});
  const std::string after_a = "has a damaged fatbin at byte " + std::to_string(120 + a.size());
  expect_each(code_of, {{elf({{".rodata", "x" + a},
                              {"__nv_relfatbin", b},
                              {".nv_fatbin", a + zeros(8) + b},
                              {".text", a, 1, 6}}),
                         "embedded:7.5 input:8.0 7.5 8.0"},
                        {elf({{".rodata", a}, {"__nv_relfatbin", b}}), "embedded:7.5 8.0"},
                        {patched(two, 40, u64({0})), "7.5 8.0"},  // stripped of its section table
                        {dll({{".nv_fatbin", a}, {".rdata", b}}), "7.5 embedded:8.0"},
                        {a + fatbin(entry(kCubin, 80, cubin(80, {}))), "7.5 8.0(empty)"},
                        {cubin(86), "8.6"},
                        {ptx("86", ""), "compute_86(empty)"},
                        {elf({{".rodata", cut(a, 9)}}), ""},
                        {library(a + cut(b, 9)), after_a + ": it is truncated"},
                        {library(a + zeros(512) + b), after_a + ": only zeros"},
                        {library(broken), "is corrupt: a cubin names no arch"},
                        {patched(two, two.size() - 2 * 64 + 24, u64({121})),
                         "is corrupt: its sections overlap"}});
}

TEST(Containers, MembersAreReadAndDamageIsReportedPerMember) {
  const Bytes a = library(fatbin_for(75));
  const Bytes archive =
      static_archive({{"a.o", a}, {"notes", "odd"}, {"b.o", library(fatbin_for(80))}});
  const Bytes wheel = zip({{"x/a.so", a}, {"x/a.py", a}, {"x/cpu.so", elf({})}});
  const Bytes three_deep = zip({{"w.whl", zip({{"l.a", archive}})}});
  expect_each(inventory_of,
              {{archive, "in=7.5 8.0"},
               {wheel, "in/x/a.so=7.5"},
               {zip({{"a.py", "pass"}}), "in="},
               {three_deep, "in/w.whl/l.a=7.5 8.0"},
               {zip({{"x.zip", zip({{"y.zip", zip({{"z.zip", three_deep}})}})}}),
                "in/x.zip/y.zip/z.zip/w.whl/l.a is refused: archives are nested deeper than the "
                "limit of 5"},
               {zip({{"bad.so", cut(a, 1)}, {"a.so", a}}),
                "in/a.so=7.5; in/bad.so " + past_the_end("the section table")},
               {static_archive({{"bad.o", cut(a, 1)}}),
                "in has a member \"bad.o\" that " + past_the_end("the section table")},
               {cut(wheel, 22), "in is truncated or corrupt: its list of members is missing"}});
}

TEST(Containers, LongNamesAsEachArchiverWritesThem) {
  const Bytes bad = cut(library(fatbin_for(75)), 1);
  // `static_archive` adds a slash to each name, so the tables are "/" and "//".
  const auto archive = [&](const Bytes& table) {
    return static_archive({{"", "symbols"}, {"/", table}, {"/4", bad}});
  };
  const std::string expected =
      "in has a member \"long.obj\" that " + past_the_end("the section table");
  expect_each(inventory_of,
              {{archive("a.o" + zeros(1) + "long.obj" + zeros(1)), expected},  // Microsoft's
               {archive("ab/\nlong.obj/\n"), expected},
               {static_archive({{"#1/12", "long.obj" + zeros(4) + bad}}), expected},  // BSD's
               {cut(static_archive({{"a.o", "data"}}), 1), "in " + past_the_end("a member")}});
}

TEST(Containers, AMemberLargerThanTheWindowIsReadAgainForAStepBack) {
  // Reporting the wiped fatbin takes bytes that lie far from both ends of the member.
  const Bytes code = fatbin_for(75);
  const Bytes member = elf({{".text", zeros(1U << 20U), 1, 6},
                            {".nv_fatbin", code + zeros(512)},
                            {".rodata", zeros(10U << 20U)}});
  expect_each(inventory_of,
              {{static_archive({{"a.o", member}}),
                "in has a member \"a.o\" that has a damaged fatbin at byte " +
                    std::to_string(120 + (1U << 20U) + code.size()) + ": only zeros"}});
}

TEST(Limits, TheBudgetIsAGibibyteOrAHundredTimesTheInput) {
  for (const auto& [input, allowed] :
       {std::pair(1ULL, 1ULL << 30U), {1ULL << 30U, 100ULL << 30U}}) {
    Budget budget(input);
    budget.spend(allowed);
    EXPECT_THROW(budget.spend(1), Abort);
  }
  const Bytes bytes = library(fatbin_for(75));
  MemorySource file(bytes);
  Budget nearly_spent(0);
  nearly_spent.spend(kLargestImage - 1500);
  EXPECT_THROW(read_binary(file, Format::kElf, {}, nearly_spent), Abort);
}

}  // namespace
}  // namespace torch_arch_guard::make
