#include "runtime/arch/facts.hpp"

#include <iterator>

namespace torch_arch_guard {
namespace {

constexpr ArchFacts kArchRows[] = {
#include "runtime/tables/archs.inc"
};

}  // namespace

std::vector<ArchFacts> notable_archs() { return {std::begin(kArchRows), std::end(kArchRows)}; }

ArchFacts facts_of(Arch arch) {
  for (const ArchFacts& row : kArchRows) {
    if (row.number == arch.number) return row;
  }
  return {arch.number};
}

}  // namespace torch_arch_guard
