// These tests cover reading the image headers of valid and damaged fatbins.
#include "runtime/binary/fatbin.hpp"

#include "binaries.hpp"

namespace torch_arch_guard::make {
namespace {

std::string images_of(Source& file) {
  Strings lists;
  for (const Fatbin& one : read_fatbins(file, {SectionRole::kFatbins, 0, file.size()}, 3)) {
    Strings words;
    for (const FatbinEntry& each : one.entries) words.push_back(to_string(each.image));
    lists.push_back(join(words, ","));
  }
  return join(lists, " ");
}

TEST(Fatbin, ImagesAndPadding) {
  const Bytes one = fatbin_for(75);
  const Bytes short_header = patched(entry(kPtx, 30, ""), 4, u32({48})).substr(0, 48);
  expect_each(
      images_of,
      {{fatbin(entry(kCubin, 90, cubin(90), kA) + entry(kPtx, 100, "", kF) + entry(kLto, 80, "")),
        "sm_90a,compute_100f,lto_80"},
       {zeros(300) + one + zeros(3) + fatbin_for(120) + zeros(8), "sm_75 sm_120"},
       {one + one + one + "never read", "sm_75 sm_75 sm_75"},
       {fatbin(entry(kCubin, 86, "secret", kHidden)), "sm_86"},
       {fatbin(short_header), "compute_30"}});
}

TEST(Fatbin, SizesOfACompressedImage) {
  const Bytes bytes = fatbin(entry(kPtx, 86, Bytes(21, 'x'), kZstd));
  MemorySource file(bytes);
  const FatbinEntry found = read_fatbin(file, 0, file.size()).entries.at(0);
  EXPECT_EQ(file.peek(found.payload_offset, found.payload_size), packed(Bytes(21, 'x'), kZstd));
  EXPECT_EQ(found.unpacked_size, 21U);
  EXPECT_EQ(found.stored_size, bytes.size() - 16);
  EXPECT_EQ(found.image.compression, Compression::kZstd);
  EXPECT_EQ(to_string(found.image.isa), "7.8");
}

TEST(Fatbin, Damage) {
  const Bytes good = fatbin_for(75);
  const Bytes zstd = entry(kPtx, 86, ptx("86"), kZstd);
  const std::string outer = "has a damaged fatbin at byte 0: ";
  const std::string inner = "has a damaged fatbin at byte 16: ";
  expect_each(
      images_of,
      {{good.substr(0, 15), outer + "its header is cut short"},
       {patched(good, 0, "X"), outer + "its header is not a fatbin's"},
       {patched(good, 4, u16({2})), outer + "its header is not a fatbin's"},
       {patched(good, 6, u16({24})), outer + "its header is not a fatbin's"},
       {cut(good, 1), outer + "it is truncated"},
       {fatbin(zstd.substr(0, 47)), inner + "an image header is cut short"},
       {fatbin(patched(zstd, 4, u32({0}))), inner + "an image does not fit in it"},
       {fatbin(patched(zstd, 8, u64({UINT64_MAX}))), inner + "an image does not fit in it"},
       {fatbin(patched(zstd, 16, u32({999}))), inner + "a compressed image does not fit in it"},
       {fatbin(patched(zstd, 0, u16({0}))), inner + "an image has no valid kind and arch"},
       {fatbin(entry(kPtx, 9, "")), inner + "an image has no valid kind and arch"},
       {fatbin(entry(kPtx, UINT32_MAX, "")), inner + "an image has no valid kind and arch"},
       {fatbin(patched(zstd, 64, "X")), inner + "an image does not start as its header says"},
       {fatbin(entry(kCubin, 86, "not ELF")),
        inner + "an image does not start as its header says"}});
}

}  // namespace
}  // namespace torch_arch_guard::make
