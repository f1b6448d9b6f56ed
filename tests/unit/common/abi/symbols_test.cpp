// These tests cover reading a library's symbols, and the ABI requirements that follow from them.
#include "binaries.hpp"
#include "common/abi/elf_symbols.hpp"
#include "common/abi/entry_points.hpp"
#include "common/abi/pe_symbols.hpp"
#include "common/abi/requirements.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard::make {
namespace {

// Returns the Python modules that the file defines, then " < ", then what it needs.
std::string interface_of(Source& file) {
  const Platform platform = platform_of(file);
  const Sections sections = library_format(platform).sections(file);
  const std::string modules = join(python_entry_points(file, sections), ",");
  const Strings needs = platform == Platform::kWindows ? pe_imported_libraries(file, sections)
                                                       : ElfSymbols(file, sections).required();
  return modules + " < " + join(needs, ",");
}

TEST(Symbols, Elf) {
  const std::vector<Symbol> list = {{"PyInit_b"},    {"PyInit_a"},      {"other"},
                                    {"PyInit_c", 0}, {"weak", 0, 0x22}, {"data", 0, 0x11}};
  const auto table = [](const Bytes& rows, std::uint32_t link) {
    return elf({{".dynstr", "a long name", 3}, {".dynsym", rows, 11, 2, link}});
  };
  expect_each(interface_of, {{elf(symbols(11, list)), "a,b < PyInit_c,data"},
                             {elf(symbols(2, list)), " < "},  // the loader does not see .symtab
                             {table(zeros(48), 9), "is corrupt: its symbols have no names"},
                             {table(zeros(24) + u32({99}) + zeros(20), 1),
                              "is corrupt: a name lies outside its table"},
                             {table(zeros(24 * 20), 1), "is corrupt: its symbol names overlap"}});
}

TEST(Symbols, Pe) {
  const Bytes exports = zeros(16) + u32({1, 9, 2, 0, 0x1028, 0}) + u32({0x1030, 0x1039}) +
                        "PyInit_a" + zeros(1) + "other" + zeros(1);
  const Bytes import = u32({0, 0, 0, 0x3000, 0});
  const auto library = [](const Bytes& out, const Bytes& in, bool wide = true) {
    return dll({{".edata", out}, {".idata", in}, {".rdata", "CUDART64_12.dll" + zeros(1)}},
               u32({0x1000, 40, 0x2000, 40}), wide);
  };
  Bytes endless;
  while (endless.size() < 20 * 4096) endless += u32({0, 0, 0, 0x1030, 0});
  expect_each(interface_of,
              {{library(exports, import + zeros(20)), "a < cudart64_12.dll"},
               {library(exports, import + zeros(20), false), "a < cudart64_12.dll"},
               {library(zeros(40), zeros(20)), " < "},
               {dll({{".rdata", "a"}}), " < "},
               {dll({{".rdata", "a"}}, u32({0x1001, 40})),
                "is corrupt: a table of imports or exports lies in no section"},
               {library(patched(exports, 24, u32({1U << 20U})), zeros(20)),
                "is corrupt: it exports too many names"},
               {library(exports, endless), "is corrupt: its import table does not end"}});
}

// Returns why the file cannot load in Python 3.9 and in torch 2.10, and its CUDA runtime's version.
std::string violations_in(Source& file) {
  const AbiRequirements abi_requirements = abi_requirements_of(
      "m", read_imports(file, library_format(platform_of(file)).sections(file)));
  return concat({python_abi_violation(abi_requirements, {3, 9}), "|",
                 torch_abi_violation(abi_requirements, {2, 10}), "|",
                 to_string(abi_requirements.cuda.value_or(Version{}))});
}

TEST(AbiRequirements, Pe) {
  const auto importing = [](const std::string& library, const std::string& name) {
    const Bytes table = u32({0x1028, 0, 0, 0x2000, 0}) + zeros(20) +
                        u64({1ULL << 63U | 7U, 0x3000, 0});  // an ordinal, then a name
    return dll({{".idata", table}, {".a", library + zeros(1)}, {".b", zeros(2) + name + zeros(1)}},
               u32({0, 0, 0x1000, 40}));
  };
  expect_each(
      violations_in,
      {{importing("python3.dll", "PyList_New"), "||0.0"},
       {importing("Python311.dll", "PyList_New"), "is tied to Python 3.11 by python311.dll||0.0"},
       {importing("torch_cpu.dll", "aoti_torch_get_dim"), "||0.0"},
       {importing("c10.dll", "?f@c10@@YAXXZ"), "|is tied to one torch by ?f@c10@@YAXXZ|0.0"},
       {importing("cudart64_13.dll", "cudaFree"), "||13.0"},
       {importing("cudart64_102.dll", "cudaFree"), "||10.2"}});
}

TEST(AbiRequirements, TorchsFunctionsAreDatedEvenWhereItsHeadersAreSilent) {
  const auto violation = [](const char* symbol, Version oldest) {
    Imports imports;
    imports.symbols = {symbol};
    return torch_abi_violation(abi_requirements_of("m", imports), oldest);
  };
  for (const char* symbol :
       {"aoti_torch_cuda_caching_allocator_raw_alloc",
        "aoti_torch_cuda_caching_allocator_raw_delete", "aoti_torch_delete_c10_value_object",
        "aoti_torch_int64_to_ivalue", "aoti_torch_str_to_ivalue", "aoti_torch_strlist_to_ivalue",
        "aoti_torch_tensor_to_ivalue"}) {
    EXPECT_EQ(violation(symbol, {2, 9}), concat({"needs torch 2.10, not 2.9, for ", symbol}));
    EXPECT_EQ(violation(symbol, {2, 10}), "");
  }
  EXPECT_EQ(violation("aoti_torch_get_dim", {2, 9}), "");
  EXPECT_TRUE(starts_with(violation("aoti_torch_of_a_later_release", {2, 16}), "needs torch 2."));
}

TEST(AbiRequirements, Elf) {
  const auto importing = [](const std::vector<Symbol>& list) { return elf(symbols(11, list)); };
  expect_each(violations_in,
              {{importing({{"_Py_Weak", 0, 0x22}, {"PyOwn"}, {"_ZN4atom1fEv", 0}}), "||0.0"},
               {importing({{"PyA", 0}, {"PyB", 0}, {"PyType_GetName", 0}, {"PyC", 0}, {"PyD", 0}}),
                "is tied to one Python by PyA, PyB, PyC, and 1 more||0.0"}});
}

}  // namespace
}  // namespace torch_arch_guard::make
