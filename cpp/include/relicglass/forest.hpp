// The sum over decision trees of the leaf that a row reaches.
//
// A value with a standard deviation s goes down both branches of a split at t: the left one with
// weight Phi((t - value) / s). A certain row costs the sum of the trees' depths at most. Every row adds
// its trees in order, so its result does not depend on its neighbours.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "relicglass/run.hpp"

namespace relicglass {

// Nodes are in level order across the whole forest: the roots come first, and the children of split
// number i are nodes `trees` + 2i (value <= threshold) and the next.
struct Forest {
  std::size_t trees;
  std::span<const std::int64_t> features;  // the column that each node tests; -1 for a leaf
  std::span<const double> thresholds;      // one a split
  std::span<const std::int64_t> outputs;   // one a leaf: the first output that it adds to
  std::span<const double> values;          // leaves x `width`
  std::size_t width;
};

struct UncertainRows {
  const double* values;  // row-major
  const double* spread;  // the same shape, or null if every value is certain
  std::size_t rows;
  std::size_t cols;
};

// Writes rows x `outputs` sums. Throws an InputError if the forest's parts do not fit together.
void sum_leaves(const Forest& forest, const UncertainRows& x, std::size_t outputs, double* sums, Run& run);

}  // namespace relicglass
