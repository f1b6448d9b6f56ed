#include "common/arch_plan/nvcc_flags.hpp"

#include <optional>
#include <utility>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {
namespace {

struct Option {
  std::string_view short_name;
  std::string_view long_name;
};
constexpr Option kArchOptions[] = {
    {"-gencode", "--generate-code"}, {"-arch", "--gpu-architecture"}, {"-code", "--gpu-code"}};

bool is_option(std::string_view argument, Option option) {
  return argument == option.short_name || argument == option.long_name;
}

// Appends to `items` the arch list entries for the value of a `code` option. `from` is the virtual
// arch whose PTX that code is compiled from.
void add_codes(Strings& items, std::string_view from, std::string_view codes) {
  const std::string_view via = after(from, "compute_");
  for (std::string_view code : split(codes, ",[]\\\"' ")) {
    if (!take_prefix(code, "sm_") && !take_prefix(code, "lto_")) {
      items.emplace_back(code);
    } else if (via.empty() || via == code) {
      items.push_back(concat({"sm_", code}));
    } else if (ends_with(via, "f")) {
      items.push_back(concat({"sm_", via}));
    } else {
      const auto dotted = [](std::string_view number) {
        const std::optional<Arch> arch = parse_capability(number);
        return arch ? to_string(*arch) : std::string(number);
      };
      items.push_back(concat({dotted(code), "(", dotted(via), ")"}));
    }
  }
}

// Appends to `items` the arch list entries that an -arch and a -code option mean together.
void add_arch(Strings& items, const std::string& arch, const std::string& code) {
  if (!code.empty()) {
    add_codes(items, arch, code);
  } else if (!arch.empty()) {
    items.push_back(arch);
    // Given -arch alone, nvcc also embeds the PTX of that arch. For an arch with a suffix, such as
    // 9.0a or 10.0f, it embeds the PTX of the plain arch too.
    if (const std::optional<Arch> named = parse_arch(after(arch, "_"))) {
      for (const Arch one : {*named, named->plain()}) {
        const std::string ptx = to_string(Image{ImageKind::kPtx, one});
        if (ptx != items.back()) items.push_back(ptx);
      }
    }
  }
}

}  // namespace

Strings NvccFlags::for_compiling(Strings gencode_flags) const {
  constexpr std::string_view kSass = "code=sm_";
  for (std::string& flag : gencode_flags) {
    const std::size_t at = flag.find(kSass);
    if (lto && at != std::string::npos) flag.replace(at, kSass.size(), "code=lto_");
  }
  return gencode_flags;
}

NvccFlags read_nvcc_flags(const Strings& flags, Repeats repeats) {
  NvccFlags result;
  Strings items;
  std::string arch;
  std::string code;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string_view flag = trim(flags[i]);
    const std::string_view option = flag.substr(0, flag.find_first_of("= "));
    // The value follows an equals sign or a space, or is the next flag.
    const auto value = [&] {
      if (option.size() < flag.size()) return trim(flag.substr(option.size() + 1));
      return ++i < flags.size() ? trim(flags[i]) : std::string_view();
    };
    if (is_option(option, kArchOptions[0])) {
      const std::string_view pair = value();
      const std::string_view from = after(pair, "arch=");
      const std::string_view codes = after(pair, "code=");
      if (from.empty() || codes.empty()) {
        fail({"the nvcc flag ", option, " has the value ", quote(pair),
              ".\nFix: give one such as arch=compute_86,code=sm_86."});
      }
      result.lto = result.lto || contains(codes, "lto_");
      add_codes(items, from.substr(0, from.find(',')), codes.substr(0, codes.find("arch=")));
    } else if (is_option(option, kArchOptions[1])) {
      if (repeats == Repeats::kAddUp && !arch.empty())
        add_arch(items, arch, std::exchange(code, ""));
      arch = value();
    } else if (is_option(option, kArchOptions[2])) {
      code = value();
    } else if (flag == "-dlto" || flag == "--dlink-time-opt") {
      result.lto = true;
    } else {
      result.others.push_back(flags[i]);
    }
  }
  add_arch(items, arch, code);
  result.lto = result.lto || contains(code, "lto_");
  result.spec = join(items, " ");
  return result;
}

Strings arch_options() {
  Strings names;
  for (const Option& option : kArchOptions) {
    names.emplace_back(option.short_name);
    names.emplace_back(option.long_name);
  }
  return names;
}

}  // namespace torch_arch_guard
