// Scaling by a power of two, which is exact, so that tiny data can be squared without underflow.
#pragma once

#include <algorithm>
#include <cmath>

#include "relicglass/ranges.hpp"
#include "vector.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

// Brings `size` into [1, 2), unless that could make kLargestValue overflow.
inline double scale_to_unit(double size) {
  return size > 0 ? std::ldexp(1.0, std::min(-std::ilogb(size), 600)) : 1.0;
}

inline double widest_range(const Ranges& ranges) {
  double widest = 0;
  for (std::size_t col = 0; col < ranges.low.size(); ++col) {
    widest = std::max(widest, ranges.high[col] - ranges.low[col]);
  }
  return widest;
}

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
