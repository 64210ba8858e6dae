// Run-time choice of instruction set.
//
// A kernel is declared `template <Isa>` in its header and defined once, as the specialisation for
// `kIsa`, in a file of cpp/src that the build compiles for each instruction set.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace relicglass {

enum class Isa { baseline, avx2, avx512 };

// The names of the instruction sets that this processor runs, oldest first.
std::vector<std::string> supported_isas();

// The newest supported set, unless `select_isa` chose another.
Isa active_isa();
void select_isa(const std::string& name);

// Calls `kernel(isa)`, where `isa()` is the active set as a compile-time constant.
template <class Kernel>
decltype(auto) dispatch(Kernel&& kernel) {
#ifdef RELICGLASS_X86
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return kernel(std::integral_constant<Isa, Isa::avx512>{});
  if (isa == Isa::avx2) return kernel(std::integral_constant<Isa, Isa::avx2>{});
#endif
  return kernel(std::integral_constant<Isa, Isa::baseline>{});
}

}  // namespace relicglass
