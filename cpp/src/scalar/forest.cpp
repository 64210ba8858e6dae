#include "relicglass/forest.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "relicglass/error.hpp"

namespace relicglass {
namespace {

// So many rows stay in the first-level cache while every tree visits them.
constexpr std::size_t kCachedRows = 256;
// So many rows descend together, without branches, to hide the wait for each one's next node.
constexpr std::size_t kAbreast = 8;
// A branch with less weight than this is not followed.
constexpr double kLeastWeight = 1e-6;
// Beyond so many standard deviations, the other branch always has less.
constexpr double kFarthestSplit = 4.8;

// A leaf is its own left child behind an infinite threshold, so a row that has arrived stays there.
struct Node {
  double threshold;
  std::uint32_t feature;
  std::uint32_t left;
};

// Branches that a row has yet to follow, each with its weight.
using Pending = std::vector<std::pair<std::uint32_t, double>>;

// A set of columns, modulo 64: it may say that two sets meet when they do not, which only costs time.
constexpr std::uint64_t column_bit(std::size_t col) { return std::uint64_t{1} << (col % 64); }

void require(bool holds) {
  if (!holds) throw InputError("the trees' nodes do not fit together");
}

class Walker {
 public:
  Walker(const Forest& forest, const UncertainRows& x, std::size_t outputs, double* sums)
      : forest_(forest), x_(x), outputs_(outputs), sums_(sums) {
    const std::size_t count = forest.features.size();
    require(forest.trees <= count && count == forest.trees + 2 * forest.thresholds.size());
    require(count <= std::numeric_limits<std::uint32_t>::max() && x.cols > 0 && forest.width <= outputs);
    require(forest.values.size() == forest.outputs.size() * forest.width);
    nodes_.resize(count);
    leaf_of_.resize(count);
    tested_.resize(count);
    height_.resize(count);
    std::size_t splits = 0, leaves = 0;
    for (std::uint32_t node = 0; node < count; ++node) {
      const std::int64_t feature = forest.features[node];
      if (feature < 0) {
        require(leaves < forest.outputs.size());
        require(static_cast<std::size_t>(forest.outputs[leaves]) <= outputs - forest.width);
        nodes_[node] = {std::numeric_limits<double>::infinity(), 0, node};
        leaf_of_[node] = leaves++;
      } else {
        const auto left = static_cast<std::uint32_t>(forest.trees + 2 * splits);
        require(splits < forest.thresholds.size() && left > node && std::cmp_less(feature, x.cols));
        nodes_[node] = {forest.thresholds[splits++], static_cast<std::uint32_t>(feature), left};
      }
    }
    for (std::size_t node = count; node-- > 0;) {
      const std::size_t left = nodes_[node].left;
      if (left == node) continue;
      tested_[node] = column_bit(nodes_[node].feature) | tested_[left] | tested_[left + 1];
      height_[node] = 1 + std::max(height_[left], height_[left + 1]);
    }
  }

  void add_block(std::size_t first, std::size_t end) const {
    std::fill(sums_ + first * outputs_, sums_ + end * outputs_, 0.0);
    std::array<std::uint64_t, kCachedRows> uncertain{};
    std::array<std::uint64_t, kCachedRows / kAbreast> any_uncertain{};
    for (std::size_t row = first; x_.spread != nullptr && row < end; ++row) {
      for (std::size_t col = 0; col < x_.cols; ++col) {
        if (x_.spread[row * x_.cols + col] > 0) uncertain[row - first] |= column_bit(col);
      }
      any_uncertain[(row - first) / kAbreast] |= uncertain[row - first];
    }
    Pending pending;
    const std::size_t end_abreast = end - (end - first) % kAbreast;
    for (std::uint32_t root = 0; root < forest_.trees; ++root) {
      for (std::size_t row = first; row < end_abreast; row += kAbreast) {
        if ((any_uncertain[(row - first) / kAbreast] & tested_[root]) == 0) {
          add_abreast<false>(root, row, nullptr, pending);
        } else {
          add_abreast<true>(root, row, &uncertain[row - first], pending);
        }
      }
      for (std::size_t row = end_abreast; row < end; ++row) add_weighed(root, row, pending);
    }
  }

 private:
  void add_leaf(std::uint32_t node, std::size_t row, double weight) const {
    const std::size_t leaf = leaf_of_[node];
    double* sums = sums_ + row * outputs_ + forest_.outputs[leaf];
    const double* values = &forest_.values[leaf * forest_.width];
    if (forest_.width == 1) {
      *sums += weight * *values;
      return;
    }
    for (std::size_t i = 0; i < forest_.width; ++i) sums[i] += weight * values[i];
  }

  // With `kMayBeUncertain`, a row waits at the first split on one of its `uncertain` columns, and goes on
  // alone.
  template <bool kMayBeUncertain>
  void add_abreast(std::uint32_t root, std::size_t first, const std::uint64_t* uncertain,
                   Pending& pending) const {
    const double* values = x_.values + first * x_.cols;
    std::array<std::uint32_t, kAbreast> at;
    at.fill(root);
    std::uint32_t moved = 1;
    for (std::uint32_t level = 0; level < height_[root] && moved != 0; ++level) {
      moved = 0;
      for (std::size_t lane = 0; lane < kAbreast; ++lane) {
        const Node& node = nodes_[at[lane]];
        std::uint32_t step = node.left + (values[lane * x_.cols + node.feature] > node.threshold) - at[lane];
        if constexpr (kMayBeUncertain) step *= (uncertain[lane] & column_bit(node.feature)) == 0;
        moved |= step;
        at[lane] += step;
      }
    }
    for (std::size_t lane = 0; lane < kAbreast; ++lane) {
      if (kMayBeUncertain && nodes_[at[lane]].left != at[lane]) {
        add_weighed(at[lane], first + lane, pending);
      } else {
        add_leaf(at[lane], first + lane, 1);
      }
    }
  }

  void add_weighed(std::uint32_t start, std::size_t row, Pending& pending) const {
    pending.emplace_back(start, 1);
    while (!pending.empty()) {
      auto [at, weight] = pending.back();
      pending.pop_back();
      while (nodes_[at].left != at) {
        const Node& node = nodes_[at];
        const std::size_t cell = row * x_.cols + node.feature;
        const bool right = x_.values[cell] > node.threshold;
        at = node.left + right;
        if (x_.spread == nullptr || !(x_.spread[cell] > 0)) continue;
        const double distance = std::abs(x_.values[cell] - node.threshold) / x_.spread[cell];
        if (distance > kFarthestSplit) continue;
        const double other_side = weight * 0.5 * std::erfc(distance / std::numbers::sqrt2);
        if (other_side > kLeastWeight) {
          pending.emplace_back(node.left + !right, other_side);
          weight -= other_side;
        }
      }
      add_leaf(at, row, weight);
    }
  }

  Forest forest_;
  UncertainRows x_;
  std::size_t outputs_;
  double* sums_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> leaf_of_;
  std::vector<std::uint64_t> tested_;  // the columns that are tested at or below each node
  std::vector<std::uint32_t> height_;
};

}  // namespace

void sum_leaves(const Forest& forest, const UncertainRows& x, std::size_t outputs, double* sums, Run& run) {
  const Walker walker(forest, x, outputs, sums);
  run.parallel_for(ceil_div(x.rows, kCachedRows), [&](std::size_t block, std::size_t) {
    walker.add_block(block * kCachedRows, std::min(x.rows, (block + 1) * kCachedRows));
  });
}

}  // namespace relicglass
