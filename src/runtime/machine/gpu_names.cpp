#include "runtime/machine/gpu_names.hpp"

#include <algorithm>
#include <string>

namespace torch_arch_guard {
namespace {

// The table is compiled into a single string, because an array of pointers would add 4 KB of
// relocations to every module.
#define GPUS(capability, brand, models) #capability brand ":" models "\n"
constexpr std::string_view kGpuRows =
#include "runtime/tables/gpus.inc"
    ;
#undef GPUS

// GpuKey stores a GPU name in lower case and without spaces or punctuation, split into series and
// model.
struct GpuKey {
  // The series is text such as "quadrortx" or "gtx". The user may omit it, but may not give a wrong
  // one.
  std::string series;
  std::string model;
};

GpuKey gpu_key(std::string_view name) {
  const std::string lower = lowercase(name);
  std::string compact;
  for (std::size_t i = 0; i < lower.size(); ++i) {
    // A decimal point is kept, so that "7.50" does not match the 750 of a GTX 750.
    const bool is_decimal_point = (lower[i] == '.' || lower[i] == ',') && i > 0 &&
                                  is_digit(lower[i - 1]) && is_digit(lower[i + 1]);
    if (is_decimal_point) compact += '.';
    if (is_alphanumeric(lower[i])) compact += lower[i];
  }
  std::string_view rest = compact;
  for (const char* word : {"nvidia", "corporation", "geforce", "tm", "tesla", "jetson", "hgx",
                           "volta", "ampere", "hopper", "blackwell"}) {
    take_prefix(rest, word);
  }
  GpuKey key;
  for (const char* series : {"quadro", "grid", "nvs", "rtx", "gtx", "gts", "gt"}) {
    if (take_prefix(rest, series)) key.series += series;
  }
  key.model = rest;
  return key;
}

// Returns whether `rest`, the text after a model number, names only a variant with the same chip,
// such as "ti" or a memory size.
bool is_variant(std::string_view rest) {
  if (rest.empty()) return true;
  take_prefix(rest, ".");
  if (rest[0] != '0' && take_number(rest)) {  // a memory size or a vGPU profile
    if (take_prefix(rest, ".")) take_number(rest);
    return rest.find_first_of("gmqcab") == 0;
  }
  const auto words = split(
      "ti super laptop mobile notebook gpu maxq with pcie sxm nvl hbm pg ddr gddr dgxs fhhl "
      "generation "
      "blackwell workstation server oem lhr founders collectors nvgpu mig developer mega vws xm dx",
      " ");
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return starts_with(rest, word); });
}

// Scores how well a table entry matches the name that the user typed. Higher is better, and 0 means
// no match.
std::size_t match_score(const GpuKey& typed, const GpuKey& entry) {
  std::string_view rest = typed.model;
  if (!take_prefix(rest, entry.model) || !is_variant(rest)) return 0;
  // A bare number is never an exact match, so that no series is preferred: "6000" may be any card
  // with that number.
  const bool exact =
      typed.series == entry.series && !(typed.series.empty() && is_digit(entry.model[0]));
  const bool abbreviated =
      typed.series.empty() || (typed.series == "rtx" && entry.series == "quadrortx");
  const bool renamed = starts_with(typed.series, "quadro") && entry.series == "rtx";
  // The vGPU of any data-centre card is named GRID followed by the card's model.
  const bool virtual_gpu = typed.series == "grid" && entry.series.empty();
  if (!exact && !abbreviated && !renamed && !virtual_gpu) return 0;
  return 2 * entry.model.size() + (exact ? 1 : 0);
}

std::vector<Device> known_gpus() {
  std::vector<Device> gpus;
  for (std::string_view row : split(kGpuRows, "\n")) {
    const Arch capability = {take_number(row).value_or(0)};
    const std::string_view brand = row.substr(0, row.find(':'));
    for (const std::string_view model : split(after(row, ":"), ",")) {
      gpus.push_back({0, concat({brand, brand.empty() ? "" : " ", model}), capability, ""});
    }
  }
  return gpus;
}

// Returns whether `text` has no letters and yet is not clearly a model number. It may be a mistyped
// capability such as 7-50, or a value of __CUDA_ARCH__ such as 750, which could mean either 7.5 or
// a GTX 750.
bool is_unclear_number(std::string_view text) {
  text = trim(text, " \t\r\n\"'");
  const auto is_letter = [](char c) { return is_alphanumeric(c) && !is_digit(c); };
  if (text.empty() || std::any_of(text.begin(), text.end(), is_letter)) return false;
  const int number = take_number(text).value_or(0);
  const std::vector<Device> gpus = known_gpus();
  return !text.empty() || std::any_of(gpus.begin(), gpus.end(), [&](const Device& gpu) {
    return gpu.capability.value_or(Arch{}).number * 10 == number;
  });
}

Strings similar_gpu_names(const GpuKey& typed) {
  constexpr std::size_t kMost = 4;
  std::size_t best = 7;
  Strings names;
  for (const Device& gpu : known_gpus()) {
    const GpuKey key = gpu_key(gpu.name);
    const std::size_t distance =
        2 * edit_distance(typed.model, key.model) + (typed.series == key.series ? 0 : 1);
    if (distance > best) continue;
    if (distance < best) names.clear();
    best = distance;
    if (std::count(names.begin(), names.end(), gpu.name) == 0) names.push_back(gpu.name);
  }
  std::reverse(names.begin(), names.end());  // The newest GPUs are suggested first.
  names.resize(std::min(names.size(), kMost));
  return names;
}

}  // namespace

std::string_view name_in_listing(std::string_view line) {
  // This skips the device class code that `lspci -nn` adds.
  if (contains(line, "]: ")) line = after(line, "]: ");
  if (contains(line, "[")) return after(line, "[").substr(0, after(line, "[").find(']'));
  if (starts_with(trim(line), "GPU ") && contains(line, ": ")) line = after(line, ": ");
  return line.substr(0, line.find(" (UUID"));
}

std::vector<Device> known_chips(std::string_view text) {
  const std::string plain = plain_typography(text);
  if (const std::optional<Arch> capability = parse_capability(plain)) {
    return {{0, "", capability, ""}};
  }
  if (is_unclear_number(name_in_listing(plain))) return {};
  const GpuKey typed = gpu_key(name_in_listing(plain));
  std::vector<Device> chips;
  std::size_t best = 1;
  for (Device& gpu : known_gpus()) {
    // Later generations reuse Quadro model numbers: an "RTX 6000 Blackwell" must not match the
    // Turing card.
    if (contains(typed.model, "blackwell") && gpu.capability < Arch{100}) continue;
    const std::size_t score = match_score(typed, gpu_key(gpu.name));
    if (score < best) continue;
    if (score > best) chips.clear();
    best = score;
    gpu.name = trim(name_in_listing(plain), " \t\r\n\"'");
    if (chips.empty() || chips.back().capability != gpu.capability) chips.push_back(gpu);
  }
  return chips;
}

std::optional<Arch> capability_of_truncated_name(std::string_view name) {
  const GpuKey typed = gpu_key(name);
  std::vector<Device> chips;
  for (std::string_view start = trim(name, ". "); chips.empty() && !start.empty();) {
    chips = known_chips(start);
    // Trailing characters are dropped one by one, since they may be part of a variant's name. The
    // search stops at a digit, because a shorter model number is a different GPU.
    start.remove_suffix(is_digit(start.back()) ? start.size() : 1);
  }
  for (const Device& gpu : known_gpus()) {
    const GpuKey entry = gpu_key(gpu.name);
    const bool longer = entry.model != typed.model && starts_with(entry.model, typed.model);
    if (longer && starts_with(entry.series, typed.series)) chips.push_back(gpu);
  }
  for (const Device& chip : chips) {
    if (chip.capability != chips[0].capability) return std::nullopt;
  }
  return chips.empty() ? std::nullopt : chips[0].capability;
}

std::vector<Device> find_gpu(std::string_view text, std::string_view origin) {
  std::vector<Device> chips = known_chips(text);
  if (!chips.empty()) return chips;
  const std::string name(name_in_listing(plain_typography(text)));
  if (is_unclear_number(name)) {
    fail({origin, ": ", quote(text), " is not clearly a compute capability or a GPU's name.\n",
          "Fix: write a capability with one decimal, as in 7.5, or a name with its series, ",
          "as in \"GTX 750\"."});
  }
  const Strings similar = similar_gpu_names(gpu_key(name));
  fail({origin, ": ", quote(text), " is not a compute capability or a known GPU.",
        similar.empty() ? "" : concat({" Did you mean ", join(similar, " or "), "?"}),
        "\nFix: give a capability such as 8.6 (nvidia-smi --query-gpu=compute_cap --format=csv)."});
}

std::vector<std::vector<Device>> find_gpus(std::string_view text, std::string_view origin) {
  const std::string plain = plain_typography(text);
  // A pair such as (8, 6), which torch.cuda.get_device_capability() prints, is one GPU.
  const std::vector<std::string_view> pair = split(plain, "(), ");
  if (starts_with(trim(plain), "(") && pair.size() == 2) {
    return {find_gpu(concat({pair[0], ".", pair[1]}), origin)};
  }
  std::vector<std::vector<Device>> gpus;
  for (const std::string_view item : split(plain, ",;\r\n")) {
    std::vector<std::string_view> words = split(item, " \t\"'");
    const auto is_capability = [](std::string_view w) { return parse_capability(w).has_value(); };
    if (!std::all_of(words.begin(), words.end(), is_capability)) words = {trim(item)};
    for (const std::string_view word : words) gpus.push_back(find_gpu(word, origin));
  }
  if (gpus.empty()) fail({origin, " names no GPU.\nFix: give one, such as 8.6 or \"RTX 3090\"."});
  return gpus;
}

}  // namespace torch_arch_guard
