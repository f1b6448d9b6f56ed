// These tests cover reading the sections of Windows DLLs and COFF objects.
#include "runtime/binary/pe.hpp"

#include "binaries.hpp"

namespace torch_arch_guard::make {
namespace {

TEST(Pe, SectionsOfLibrariesAndObjects) {
  const std::vector<PeSection> all = {{".text", "x", 0x20},       {".nv_fatbin", "a"},
                                      {"__nv_relfatbin", "b"},    {".bss", ""},
                                      {".torch_arch_guard", "c"}, {".rdata", "d"}};
  const std::string found = "fatbins:a relocatable:b manifest:c data:d";
  const Bytes good = dll({{".rdata", "d"}});
  expect_each(
      [](Source& file) { return roles(file, pe_sections(file)); },
      {{dll(all), found},
       {coff(all), found},
       {patched(coff(all), 0, u16({0xAA64})), found},
       {good.substr(0, 63), past_the_end("the DOS header")},
       {patched(good, 60, u32({1U << 31U})), past_the_end("the PE header")},
       {patched(good, 64, "NE"), "is corrupt or not a Windows binary: it has no PE signature"},
       {patched(good, 70, u16({99})), past_the_end("the section table")},
       {cut(good, 1), past_the_end("a section")}});
}

}  // namespace
}  // namespace torch_arch_guard::make
