// Ward for a few rows, where a table of all the costs is quicker than any tree: the nearest-neighbour
// chain (Murtagh 1983), with the update of Lance and Williams (1967).
#pragma once

#include <bit>
#include <numeric>
#include <vector>

#include "common.hpp"
#include "relicglass/linkage.hpp"
#include "relicglass/matrix.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {
namespace ward_parts {

class CostTable {
 public:
  static constexpr std::size_t kMostRows = 400;

  CostTable(const Matrix& x, double scale, Run& run)
      : living_(x.rows),
        stride_(round_up(x.rows, kStep)),
        costs_(x.rows * stride_),
        sizes_(stride_, 1),
        nodes_(x.rows) {
    std::iota(nodes_.begin(), nodes_.end(), 0);
    AlignedVector<double> columns(std::min(x.cols, kBlockCols) * stride_);
    for (std::size_t first = 0; first < x.cols; first += kBlockCols) {
      const std::size_t cols = std::min(kBlockCols, x.cols - first);
      for (std::size_t row = 0; row < x.rows; ++row) {
        for (std::size_t col = 0; col < cols; ++col)
          columns[col * stride_ + row] = x.at(row, first + col) * scale;
      }
      add_squares(columns.data(), cols);
      run.checkpoint();
    }
    for (std::size_t a = 0; a < living_; ++a) {
      for (std::size_t b = 0; b < a; ++b) row(b)[a] = row(a)[b] /= 2;
      row(a)[a] = kInfinity;
      std::fill(row(a) + living_, row(a) + stride_, kInfinity);
    }
  }

  void merge_all(Dendrogram& dendrogram) {
    std::vector<std::size_t> chain;
    chain.reserve(living_);
    while (living_ > 1) {
      if (chain.empty()) chain.push_back(0);
      const std::size_t tip = chain.back();
      const double least = least_cost(tip);
      if (chain.size() == 1 || least < row(tip)[chain[chain.size() - 2]]) {
        chain.push_back(find_cost(tip, least));
        continue;
      }
      const auto [kept, absorbed] = std::minmax({tip, chain[chain.size() - 2]});
      nodes_[kept] = dendrogram.merge(nodes_[kept], nodes_[absorbed], least);
      merge(kept, absorbed);
      std::replace(chain.begin(), chain.end() - 2, living_, absorbed);
      chain.resize(chain.size() - 2);
    }
  }

 private:
  static constexpr std::size_t kVectors = 4;
  static constexpr std::size_t kStep = kVectors * kLanes;
  static constexpr std::size_t kBlockCols = 64;

  double* row(std::size_t cluster) { return &costs_[cluster * stride_]; }

  // Adds these columns' part of the squared distances below the diagonal.
  void add_squares(const double* columns, std::size_t cols) {
    for (std::size_t first = 0; first < living_; first += kStep) {
      for (std::size_t a = first + 1; a < living_; ++a) {
        std::array<Doubles, kVectors> sums;
        for (std::size_t part = 0; part < kVectors; ++part) sums[part] = load(row(a) + first + part * kLanes);
        for (const double* column = columns; column != columns + cols * stride_; column += stride_) {
          for (std::size_t part = 0; part < kVectors; ++part) {
            const Doubles gap = column[a] - load(column + first + part * kLanes);
            sums[part] += gap * gap;
          }
        }
        for (std::size_t part = 0; part < kVectors; ++part) store(row(a) + first + part * kLanes, sums[part]);
      }
    }
  }

  double least_cost(std::size_t cluster) {
    Doubles least(kInfinity);
    for (std::size_t other = 0; other < living_; other += kLanes)
      least = xsimd::min(least, load(row(cluster) + other));
    return xsimd::reduce_min(least);
  }

  std::size_t find_cost(std::size_t cluster, double cost) {
    for (std::size_t other = 0;; other += kLanes) {
      const std::uint64_t equal = (load(row(cluster) + other) == cost).mask();
      if (equal != 0) return other + std::countr_zero(equal);
    }
  }

  // The last cluster takes the absorbed one's place, so that the table stays dense.
  void merge(std::size_t kept, std::size_t absorbed) {
    const double cost = row(kept)[absorbed];
    for (std::size_t other = 0; other < living_; other += kLanes) {
      const Doubles size = load(&sizes_[other]);
      const Doubles to_kept = load(row(kept) + other);
      const Doubles to_absorbed = load(row(absorbed) + other);
      const Doubles sum =
          (size + sizes_[kept]) * to_kept + (size + sizes_[absorbed]) * to_absorbed - size * cost;
      // Rounding must not bring the merged cluster nearer than its parts, or the chain could loop.
      const Doubles nearer = xsimd::min(to_kept, to_absorbed);
      store(row(kept) + other, xsimd::max(sum / (size + (sizes_[kept] + sizes_[absorbed])), nearer));
    }
    sizes_[kept] += sizes_[absorbed];
    const std::size_t last = --living_;
    for (std::size_t other = 0; other <= last; ++other) row(other)[kept] = row(kept)[other];
    if (absorbed != last) std::copy_n(row(last), last + 1, row(absorbed));
    sizes_[absorbed] = sizes_[last];
    nodes_[absorbed] = nodes_[last];
    for (std::size_t other = 0; other < last; ++other) {
      row(other)[absorbed] = row(other)[last];
      row(other)[last] = kInfinity;
    }
  }

  std::size_t living_;
  std::size_t stride_;
  AlignedVector<double> costs_;
  std::vector<double> sizes_;
  std::vector<Id> nodes_;
};

}  // namespace ward_parts
}  // namespace RELICGLASS_ISA
}  // namespace relicglass
