// The vector types of the instruction set that this file is being compiled for.
//
// Code that depends on them lives in an anonymous namespace or in `relicglass::RELICGLASS_ISA`, so
// that the linker cannot give one instruction set's copy to another. It has no static initialisers,
// which would run on every processor.
#pragma once

#include <cstddef>
#include <vector>
#include <xsimd/xsimd.hpp>

#include "relicglass/isa.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

inline constexpr Isa kIsa = Isa::RELICGLASS_ISA;

#ifdef RELICGLASS_EMULATED_VECTORS
using Arch = xsimd::emulated<512>;
#else
using Arch = xsimd::default_arch;
#endif

using Doubles = xsimd::batch<double, Arch>;
using Floats = xsimd::batch<float, Arch>;
inline constexpr std::size_t kLanes = Doubles::size;
inline constexpr std::size_t kFloatLanes = Floats::size;

template <class T>
using AlignedVector = std::vector<T, xsimd::aligned_allocator<T, 64>>;

template <class T>
inline xsimd::batch<T, Arch> load(const T* address) {
  return xsimd::batch<T, Arch>::load_unaligned(address);
}

template <class T>
inline void store(T* address, xsimd::batch<T, Arch> values) {
  values.store_unaligned(address);
}

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
