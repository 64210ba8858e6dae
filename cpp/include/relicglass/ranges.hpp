// Each column's least and greatest value, in one pass. It throws on NaN, infinite and too large values.
#pragma once

#include <vector>

#include "relicglass/isa.hpp"
#include "relicglass/linear.hpp"
#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"

namespace relicglass {

struct Ranges {
  std::vector<double> low;
  std::vector<double> high;
};

// With a map, the ranges are those of its functions.
template <Isa>
Ranges column_ranges(const Matrix& x, Run& run, const LinearMap* map = nullptr);

}  // namespace relicglass
