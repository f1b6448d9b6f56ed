#include "common/abi/requirements.hpp"

#include <algorithm>

#include "common/abi/stable_symbols.hpp"
#include "common/pyenv/module_names.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/binary/elf.hpp"

namespace torch_arch_guard {
namespace {

using Kind = AbiRequirement::Kind;

// Tightens `requirement` to cover one imported symbol. `since` is the release that added the symbol
// to the stable ABI, or empty if the symbol is not stable.
void add_symbol(AbiRequirement& requirement, const std::string& symbol,
                std::optional<Version> since) {
  const Kind kind = since ? Kind::kStable : Kind::kOneRelease;
  if (since == Version{}) since.reset();
  if (kind > requirement.kind || (kind == requirement.kind && requirement.release < since))
    requirement = {kind, since};
  if (kind == requirement.kind && requirement.release == since)
    requirement.causes.push_back(symbol);
}

// Returns the version in a name such as libpython3.11.so.1.0 or python311.dll. libpython3.so and
// python3.dll belong to the stable ABI, and have no version.
std::optional<Version> python_of_library(std::string_view name) {
  if (!take_prefix(name, "libpython3.") && !take_prefix(name, "python3")) return std::nullopt;
  const std::optional<int> minor = take_number(name);
  return minor ? std::optional(Version{3, *minor}) : std::nullopt;
}

// Returns the version in the file name of a CUDA runtime. On Windows, newer names have only the
// major version (cudart64_12.dll), and older names have the minor too (cudart64_110.dll,
// cudart64_92.dll).
std::optional<Version> cudart_in_name(std::string_view library) {
  constexpr int kFirstWithMinor = 55;
  if (!take_prefix(library, "cudart64_")) return elf_cudart_in_name(library);
  const int digits = take_number(library).value_or(0);
  return digits < kFirstWithMinor ? Version{digits, 0} : Version{digits / 10, digits % 10};
}

std::string describe_violation(const AbiRequirement& requirement, std::string_view what,
                               Version oldest) {
  constexpr std::size_t kMostShown = 3;
  Strings shown = requirement.causes;
  shown.resize(std::min(shown.size(), kMostShown));
  for (std::string& cause : shown) {
    if (starts_with(cause, "_Z")) cause = os::demangle(cause.c_str()).value_or(cause);
  }
  if (requirement.causes.size() > kMostShown)
    shown.push_back(and_more(requirement.causes.size() - kMostShown));
  const std::string causes = printable(join(shown, ", "));
  const std::string release =
      requirement.release ? concat({what, " ", to_string(*requirement.release)}) : "";
  if (requirement.kind == Kind::kOneRelease) {
    return concat(
        {"is tied to ", requirement.release ? release : concat({"one ", what}), " by ", causes});
  }
  if (!(oldest < requirement.release)) return "";
  return concat({"needs ", release, ", not ", to_string(oldest), ", for ", causes});
}

}  // namespace

AbiRequirements abi_requirements_of(std::string_view file_name, const Imports& imports) {
  AbiRequirements abi_requirements;
  for (const std::string& symbol : imports.symbols) {
    if (is_python_symbol(symbol))
      add_symbol(abi_requirements.python, symbol, stable_in_python_since(symbol));
    if (is_torch_symbol(symbol))
      add_symbol(abi_requirements.torch, symbol, stable_in_torch_since(symbol));
  }
  for (const std::string& library : imports.libraries) {
    if (const std::optional<Version> cuda = cudart_in_name(library)) {
      abi_requirements.cuda = cuda;
      abi_requirements.links_cudart = true;
    }
    const std::optional<Version> python = python_of_library(library);
    if (python) abi_requirements.python = {Kind::kOneRelease, python, {library}};
  }
  if (const std::optional<Version> python = python_of_module_name(file_name)) {
    abi_requirements.python = {Kind::kOneRelease, python, {"its name"}};
  }
  for (std::string_view version : imports.versions) {
    if (take_prefix(version, "GLIBC_"))
      abi_requirements.glibc = std::max(abi_requirements.glibc, parse_version(version));
  }
  return abi_requirements;
}

std::string python_abi_violation(const AbiRequirements& abi_requirements, Version oldest) {
  if (!abi_requirements.python.release && newest_known_python() < oldest) return "";
  return describe_violation(abi_requirements.python, "Python", oldest);
}

std::string torch_abi_violation(const AbiRequirements& abi_requirements, Version oldest) {
  return describe_violation(abi_requirements.torch, "torch", oldest);
}

}  // namespace torch_arch_guard
