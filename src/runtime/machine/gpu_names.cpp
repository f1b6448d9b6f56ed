#include "runtime/machine/gpu_names.hpp"

#include <algorithm>
#include <string>

namespace torch_arch_guard {
namespace {

// One text: an array of pointers would cost every module 4 KB of relocations.
#define GPUS(capability, brand, models) #capability brand ":" models "\n"
constexpr std::string_view kGpuRows =
#include "runtime/tables/gpus.inc"
    ;
#undef GPUS

// A name without case, spaces and punctuation, in two parts.
struct GpuKey {
  std::string series;  // "quadrortx", "gtx": may be left out, but must not contradict
  std::string model;
};

GpuKey gpu_key(std::string_view name) {
  std::string compact;
  for (const char c : lowercase(name)) {
    if (is_alphanumeric(c)) compact += c;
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

// What may follow a model without changing its chip.
bool is_variant(std::string_view rest) {
  if (rest.empty()) return true;
  if (rest[0] != '0' && take_number(rest)) {  // a memory size or a vGPU profile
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

// How well a table entry fits what was typed; 0 if it does not.
std::size_t match_score(const GpuKey& typed, const GpuKey& entry) {
  std::string_view rest = typed.model;
  if (!take_prefix(rest, entry.model) || !is_variant(rest)) return 0;
  // A bare number has no series to prefer: "6000" may be any card of that number.
  const bool exact =
      typed.series == entry.series && !(typed.series.empty() && is_digit(entry.model[0]));
  const bool abbreviated =
      typed.series.empty() || (typed.series == "rtx" && entry.series == "quadrortx");
  const bool renamed = starts_with(typed.series, "quadro") && entry.series == "rtx";
  // GRID names the vGPU of any data-centre card.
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

Strings near_names(const GpuKey& typed) {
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
  std::reverse(names.begin(), names.end());  // newest first
  names.resize(std::min(names.size(), kMost));
  return names;
}

}  // namespace

std::string_view name_in_listing(std::string_view line) {
  if (contains(line, "]: ")) line = after(line, "]: ");  // the class that -nn adds
  if (contains(line, "[")) return after(line, "[").substr(0, after(line, "[").find(']'));
  if (starts_with(trim(line), "GPU ") && contains(line, ": ")) line = after(line, ": ");
  return line.substr(0, line.find(" (UUID"));
}

std::vector<Device> known_chips(std::string_view text) {
  const std::string plain = plain_typography(text);
  if (const std::optional<Arch> capability = parse_capability(plain)) {
    return {{0, "", capability, ""}};
  }
  const GpuKey typed = gpu_key(name_in_listing(plain));
  std::vector<Device> chips;
  std::size_t best = 1;
  for (Device& gpu : known_gpus()) {
    // Quadro's numbers came back with later generations: an "RTX 6000 Blackwell" is no Turing.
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

std::optional<Arch> capability_of_cut_name(std::string_view name) {
  const GpuKey typed = gpu_key(name);
  std::vector<Device> chips;
  for (std::string_view start = trim(name, ". "); chips.empty() && !start.empty();) {
    chips = known_chips(start);
    // What was cut may be a variant, but never a model's number.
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
  const Strings similar = near_names(gpu_key(name_in_listing(plain_typography(text))));
  fail({origin, ": ", quote(text), " is not a compute capability or a known GPU.",
        similar.empty() ? "" : concat({" Did you mean ", join(similar, " or "), "?"}),
        "\nFix: give a capability such as 8.6 (nvidia-smi --query-gpu=compute_cap --format=csv)."});
}

std::vector<std::vector<Device>> find_gpus(std::string_view text, std::string_view origin) {
  const std::string plain = plain_typography(text);
  // torch.cuda.get_device_capability() prints (8, 6).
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
