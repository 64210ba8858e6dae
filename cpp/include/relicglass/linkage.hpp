// SciPy's linkage matrix: written from merges in the order that they were found, and cut into groups.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "relicglass/run.hpp"

namespace relicglass {

// A tree under construction. Nodes below `rows` are the rows; each merge adds the next node.
class Dendrogram {
 public:
  // Nodes are numbered in 32 bits.
  static constexpr std::size_t kMostRows = std::size_t{1} << 30;

  explicit Dendrogram(std::size_t rows);

  // Returns the new node. A cost that rounding has left below a child's is raised to it.
  std::uint32_t merge(std::uint32_t left, std::uint32_t right, double cost);

  // Writes the merges in order of cost, with the heights sqrt(2 * cost) * `unit`.
  void write(double unit, double* linkage, Run& run) const;

 private:
  struct Merge {
    std::uint32_t left;
    std::uint32_t right;
    double cost;
  };

  std::size_t rows_;
  std::vector<Merge> merges_;
};

// Labels the `groups` clusters that exist after the first rows - groups merges, in order of their
// first rows. Throws if the matrix is not a tree.
void cut_linkage(const double* linkage, std::size_t rows, std::size_t groups, std::int32_t* labels);

}  // namespace relicglass
