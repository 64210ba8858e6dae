#include "relicglass/linkage.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "relicglass/error.hpp"

namespace relicglass {
namespace {

constexpr std::size_t kSortedAtOnce = 1 << 12;

struct Ranked {
  double cost;
  std::uint32_t merge;
};

// Stable, so that a merge stays after its children of equal cost.
void sort_by_cost(std::vector<Ranked>& items, Run& run) {
  const auto cheaper = [](const Ranked& a, const Ranked& b) { return a.cost < b.cost; };
  const auto at = [&](std::size_t index) { return items.data() + std::min(index, items.size()); };
  run.parallel_for(ceil_div(items.size(), kSortedAtOnce), [&](std::size_t task, std::size_t) {
    std::stable_sort(at(task * kSortedAtOnce), at((task + 1) * kSortedAtOnce), cheaper);
  });
  for (std::size_t width = kSortedAtOnce; width < items.size(); width *= 2) {
    run.parallel_for(ceil_div(items.size(), 2 * width), [&](std::size_t task, std::size_t) {
      const std::size_t first = 2 * task * width;
      std::inplace_merge(at(first), at(first + width), at(first + 2 * width), cheaper);
    });
  }
}

void require_tree(const double* linkage, std::size_t rows) {
  std::vector<bool> merged(2 * rows - 1);
  for (std::size_t step = 0; step + 1 < rows; ++step) {
    for (const double node : {linkage[4 * step], linkage[4 * step + 1]}) {
      const bool exists = node >= 0 && node < static_cast<double>(rows + step) && node == std::floor(node);
      if (!exists || merged[static_cast<std::size_t>(node)]) {
        throw InputError("Z is not a linkage matrix: row " + std::to_string(step) +
                         " merges a cluster that " + (exists ? "is already merged" : "does not exist"));
      }
      merged[static_cast<std::size_t>(node)] = true;
    }
  }
}

}  // namespace

Dendrogram::Dendrogram(std::size_t rows) : rows_(rows) {
  if (rows > kMostRows) {
    throw InputError("X has " + std::to_string(rows) + " rows; the limit is " + std::to_string(kMostRows));
  }
  merges_.reserve(rows - 1);
}

std::uint32_t Dendrogram::merge(std::uint32_t left, std::uint32_t right, double cost) {
  for (const std::uint32_t node : {left, right}) {
    if (node >= rows_) cost = std::max(cost, merges_[node - rows_].cost);
  }
  merges_.push_back({left, right, cost});
  return static_cast<std::uint32_t>(rows_ + merges_.size() - 1);
}

void Dendrogram::write(double unit, double* linkage, Run& run) const {
  std::vector<Ranked> order(merges_.size());
  for (std::uint32_t merge = 0; merge < order.size(); ++merge) order[merge] = {merges_[merge].cost, merge};
  sort_by_cost(order, run);

  struct Written {
    std::uint32_t node;
    std::uint32_t size;
  };
  std::vector<Written> written(merges_.size());
  const auto find = [&](std::uint32_t node) {
    return node < rows_ ? Written{node, 1} : written[node - rows_];
  };
  for (std::size_t step = 0; step < order.size(); ++step) {
    if (step % kSortedAtOnce == kSortedAtOnce - 1) run.checkpoint();
    const Merge& merge = merges_[order[step].merge];
    const Written left = find(merge.left);
    const Written right = find(merge.right);
    written[order[step].merge] = {static_cast<std::uint32_t>(rows_ + step), left.size + right.size};
    double* row = linkage + 4 * step;
    row[0] = std::min(left.node, right.node);
    row[1] = std::max(left.node, right.node);
    row[2] = std::sqrt(2 * merge.cost) * unit;
    row[3] = left.size + right.size;
  }
}

void cut_linkage(const double* linkage, std::size_t rows, std::size_t groups, std::int32_t* labels) {
  require_tree(linkage, rows);
  constexpr std::int32_t kNone = -1;
  const std::size_t steps = rows - groups;
  std::vector<std::int32_t> group_of(rows + steps, kNone);
  std::int32_t found = 0;
  for (std::size_t node = rows + steps; node-- > 0;) {
    if (group_of[node] == kNone) group_of[node] = found++;
    if (node < rows) continue;
    const double* children = linkage + 4 * (node - rows);
    group_of[static_cast<std::size_t>(children[0])] = group_of[node];
    group_of[static_cast<std::size_t>(children[1])] = group_of[node];
  }

  std::vector<std::int32_t> label_of(groups, kNone);
  std::int32_t labelled = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    std::int32_t& label = label_of[group_of[row]];
    if (label == kNone) label = labelled++;
    labels[row] = label;
  }
}

}  // namespace relicglass
