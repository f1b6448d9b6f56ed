// These tests cover reading the sections and dynamic strings of valid and damaged ELF files.
#include "runtime/binary/elf.hpp"

#include "binaries.hpp"

namespace torch_arch_guard::make {
namespace {

std::string sections_of(Source& file) { return roles(file, elf_sections(file)); }

TEST(Elf, SectionsHaveRolesByNameTypeAndFlags) {
  expect_each(sections_of, {{elf({{".nv_fatbin", "a"},
                                  {"__nv_relfatbin", "b"},
                                  {".torch_arch_guard", "c", 1, 0},
                                  {".rodata", "d"}}),
                             "fatbins:a relocatable:b manifest:c data:d"},
                            {elf({{".text", "a", 1, 6},
                                  {".comment", "b", 1, 0},
                                  {".eh_frame_hdr", "c"},
                                  {".nv_fatbin", "d", 8}}),
                             ""},
                            {elf({{".nv_fatbin_other", "a"}}), "data:a"}});
}

TEST(Elf, OddAndDamagedTables) {
  const Bytes good = elf({{".nv_fatbin", "a"}});
  const std::size_t table = good.size() - 3 * 64;
  const std::size_t row = table + 64;
  const Bytes stripped = patched(good, 40, u64({0})).substr(0, table);
  const Bytes counts_in_row_0 =
      patched(patched(good, 60, u16({0, 0xFFFF})), table + 32, u64({3}) + u32({2}));
  const Bytes huge = patched(good, row + 32, u64({UINT64_MAX}));
  expect_each(sections_of,
              {{counts_in_row_0, "fatbins:a"},
               {stripped, ""},
               {patched(huge, row + 4, u32({8})), ""},           // .bss
               {patched(huge, row + 4, u32({0x70000007})), ""},  // a cubin's device memory
               {huge, past_the_end("a section")},
               {cut(stripped, 1), past_the_end("a segment")},
               {cut(good, 1), past_the_end("the section table")},
               {good.substr(0, 63), past_the_end("the ELF header")},
               {patched(good, 4, u8({1})), "is not a 64-bit little-endian ELF file"},
               {patched(good, 5, u8({2})), "is not a 64-bit little-endian ELF file"},
               {patched(good, 58, u16({40})), "is corrupt: bad section header size"},
               {patched(good, 62, u16({3})), "is corrupt: its sections have no names"},
               {patched(good, row, u32({999})), "is corrupt: a name lies outside its table"}});
}

std::string links_of(Source& file) {
  const Sections sections = elf_sections(file);
  Strings lists;
  for (const DynamicTag tag :
       {DynamicTag::kNeeded, DynamicTag::kSoname, DynamicTag::kRpath, DynamicTag::kRunpath}) {
    lists.push_back(join(elf_dynamic_strings(file, sections, tag), ","));
  }
  const std::optional<Version> cudart = elf_cudart_version(file, sections);
  return join(lists, "|") + (cudart ? " CUDA " + to_string(*cudart) : "");
}

TEST(Elf, DynamicStrings) {
  expect_each(links_of,
              {{elf(dynamic({{1, "a.so"}, {29, "run"}, {14, "me"}, {15, "r"}, {1, "b.so"}})),
                "a.so,b.so|me|r|run"},
               {elf(dynamic({{1, "libcudart-d0da41ae.so.11.0"}})),
                "libcudart-d0da41ae.so.11.0||| CUDA 11.0"},
               {elf({}), "|||"},
               {elf({{".dynamic", zeros(16), 6, 3, 9}}), "is corrupt: bad dynamic section"},
               {elf({{".dynamic", zeros(16 * 4097), 6}}), "is corrupt: bad dynamic section"}});
}

}  // namespace
}  // namespace torch_arch_guard::make
