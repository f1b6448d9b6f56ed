// These tests cover reading cubins, PTX and compressed images, and recognising file formats.
#include "binaries.hpp"
#include "cli/inspect/format.hpp"
#include "cli/inspect/kernel_names.hpp"
#include "cli/inspect/unpack.hpp"

namespace torch_arch_guard::make {
namespace {

std::string describe(const DeviceImage& found) {
  return concat({to_string(found.image), " [", join(found.kernels, ","), "]",
                 found.toolkit ? " " + to_string(*found.toolkit) : ""});
}

TEST(Cubin, BothLayoutsAndDamage) {
  const ElfHeader blackwell = {190, 8, 1, 100U << 8U};
  const ElfSection note = {".note.nv.tkinfo", "Cuda compilation tools, release 13.0, V13", 7};
  const auto compat = [](std::uint64_t specific) {
    return ElfSection{".nv.compat", u8({4, 1, 4, 0, 2, 9, 1, 0, 2, 9, specific, 0}), 0x70000086};
  };
  Bytes same_name;
  for (int i = 0; i < 9; ++i) same_name += u32({0}) + u8({0x12, 0x10}) + u16({1}) + zeros(16);
  expect_each(
      [](Source& file) { return describe(read_cubin(file.peek(0, file.size()))); },
      {{cubin(86, {"a", "b"}), "sm_86 [a,b] 11.8"},
       {cubin(0x800 + 90, {}), "sm_90a [] 11.8"},
       {elf(kernels({"a"}), {190, 7, 1, 35}), "sm_35 [a]"},
       {elf(kernels({"a"}) + note + compat(0), blackwell), "sm_100 [a] 13.0"},
       {elf(kernels({"a"}) + compat(1), blackwell), "sm_100a [a]"},
       {elf(kernels({"a"}), {190, 8, 1, 120U << 8U | 8U}), "sm_120a [a]"},
       {cubin(0), "is corrupt: a cubin names no arch"},
       {elf({}, blackwell), "is corrupt: a cubin has no symbol table"},
       {elf({{".symtab", "", 2, 0, 9}}, blackwell), "is corrupt: a cubin's symbols have no names"},
       {elf({{".strtab", Bytes(999, 'a'), 3}, {".symtab", same_name, 2, 0, 1}}, blackwell),
        "is corrupt: a cubin's kernel names overlap"},
       {elf(kernels({"a"})), "is corrupt: an image is not the cubin that it claims to be"}});
}

TEST(Ptx, KernelsOutsideCommentsAndStrings) {
  const std::string not_ptx = "is corrupt or not PTX: it does not start with .version and .target";
  expect_each(
      [](Source& file) { return describe(read_ptx(file.peek(0, file.size()))); },
      {{ptx("90a, debug", ".visible .entry a$1(){{}}\r\n.func f(){}.entry\tb(){}"),
        "compute_90a [a$1,b]"},
       {ptx("75", "// .entry a {\n/* .entry b } */ .file 1 \".entry c {\""), "compute_75 []"},
       {ptx("75", ".entry a() {"), "is truncated or corrupt: the braces of its PTX do not match"},
       {ptx("x"), not_ptx},
       {".target sm_75", not_ptx}});
}

TEST(Unpack, BothCompressionsAndFalseSizes) {
  const auto first_image = [](Source& file) {
    const FatbinEntry first = read_fatbin(file, 0, file.size()).entries.at(0);
    return describe(unpack_image(first, file.peek(first.payload_offset, first.payload_size)));
  };
  for (const Flag method : {kLz4, kZstd}) {
    const Bytes good = entry(kCubin, 86, cubin(86), method);
    const auto sized = [&](std::uint64_t size) { return fatbin(patched(good, 56, u64({size}))); };
    expect_each(
        first_image,
        {{fatbin(good), "sm_86 [kernel] 11.8"},
         {fatbin(entry(kPtx, 86, ptx("86"), method)), "compute_86 [kernel]"},
         {sized(cubin(86).size() - 1), "is corrupt: an image does not decompress"},
         {sized(cubin(86).size() + 1), "is corrupt: an image does not decompress"},
         {sized((1U << 30U) + 1), "is refused: an image unpacks to more than the limit of 1 GiB"}});
  }
}

constexpr std::string_view kFormats[] = {"other",   "elf", "pe",  "fatbin",  "cubin", "ptx",
                                         "archive", "zip", "tar", "foreign", "packed"};

TEST(Format, OfANamedFile) {
  expect_each(
      [](Source& file) { return std::string(name_in(kFormats, format_of_named(file))); },
      {{elf({}), "elf"},
       {dll({}), "pe"},
       {coff({}), "pe"},
       {fatbin(""), "fatbin"},
       {cubin(86), "cubin"},
       {ptx("86"), "ptx"},
       {static_archive({}), "archive"},
       {zip({}), "zip"},
       {zip({{"a", "b"}}), "zip"},
       {"", "is empty"},
       {"!<thin>\n", "is a thin archive; name the objects that it lists"},
       {"\177ELF\1\1",
        "is a binary of a kind that is not read: only 64-bit ELF and Windows files are"},
       {"text", "is not a library, program, object, archive, wheel, fatbin, cubin or PTX file"}});
}

TEST(Format, OfAFileThatWasNotNamedAlsoDependsOnItsName) {
  const auto met = [](const Bytes& bytes, const char* name) {
    MemorySource file(bytes);
    return name_in(kFormats, format_of_discovered(file, name));
  };
  EXPECT_EQ(met(zip({}), "a.WHL"), "zip");
  EXPECT_EQ(met(zip({}), "model.pt"), "other");
  EXPECT_EQ(met(ptx("86"), "notes.rst"), "other");
  EXPECT_EQ(met(elf({}), "program"), "elf");
  EXPECT_EQ(met("INPUT(liba.so.1)", "liba.so"), "other");
  EXPECT_EQ(met("\177ELF\1\1" + zeros(9), "liba.so"), "foreign");
  EXPECT_EQ(met("\177ELF\1\1" + zeros(9), "firmware"), "other");
  EXPECT_THROW(met(zeros(9), "liba.so.1"), Error);
}

TEST(KernelNames, PatternsAsTracesPrintThem) {
  const std::string add = "_ZN2ns3addEPfi";
  if (demangled(add) == add) GTEST_SKIP() << "this platform has no demangler";
  EXPECT_EQ(demangled("__nv_static_9__a_cu_" + add), "ns::add(float*, int)");
  const Case cases[] = {{"ns::add(float *,int)", add},
                        {" \"void ns::add(...)\"\n", add},
                        {"ns*int", add},
                        {"3addE", add},
                        {"pla", "plain"},
                        {"int*ns", ""},
                        {"ADD", ""}};
  for (const auto& [pattern, kept] : cases) {
    Contents file;
    file.units.emplace_back().kernels = {add, "plain"};
    EXPECT_EQ(keep_matching_kernels(file, pattern), !kept.empty()) << pattern;
    EXPECT_EQ(join(file.units[0].kernels, ","), kept) << pattern;
  }
}

}  // namespace
}  // namespace torch_arch_guard::make
