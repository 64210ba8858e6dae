#include "relicglass/ward.hpp"

#include "ward/rounds.hpp"
#include "ward/small.hpp"

namespace relicglass {
namespace {

using namespace ward_parts;

// The power of two that brings the largest value to 2^400. No cost can overflow from there, and the
// smallest differences get the most room above underflow.
double working_scale(const Ranges& ranges) {
  double largest = 0x1p-600;
  for (std::size_t col = 0; col < ranges.low.size(); ++col) {
    largest = std::max({largest, -ranges.low[col], ranges.high[col]});
  }
  return std::ldexp(1.0, 400 - std::ilogb(largest));
}

// Neighbours in space become neighbours in memory.
void load_in_tree_order(Clusters& clusters, std::vector<DistinctRow>& rows, Run& run) {
  clusters.load(rows, run);
  std::vector<Id> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  KdOrder::sort(clusters, order, run);
  std::vector<DistinctRow> ordered(rows.size());
  for (std::size_t slot = 0; slot < order.size(); ++slot) ordered[slot] = rows[order[slot]];
  rows.swap(ordered);
  clusters.load(rows, run);
}

}  // namespace

template <>
void ward<kIsa>(const Matrix& x, double* linkage, Run& run) {
  Dendrogram dendrogram(x.rows);
  const Ranges ranges = column_ranges<kIsa>(x, run);
  const double scale = working_scale(ranges);
  std::vector<DistinctRow> rows = merge_duplicates(x, dendrogram, run);
  if (CostTable::suits(rows.size(), x.cols)) {
    CostTable(x, rows, scale, run).merge_all(dendrogram, run);
  } else {
    Clusters clusters(x, rows, ranges, scale);
    load_in_tree_order(clusters, rows, run);
    Rounds(clusters, rows, dendrogram, run).merge_all();
  }
  dendrogram.write(1 / scale, linkage, run);
}

}  // namespace relicglass
