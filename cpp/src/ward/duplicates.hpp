// Identical rows merge first, at no cost. No search could tell them apart.
#pragma once

#include <bit>
#include <vector>

#include "common.hpp"
#include "relicglass/linkage.hpp"
#include "relicglass/matrix.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {
namespace ward_parts {

struct DistinctRow {
  Id row;
  Id copies;
  Id node;  // in the dendrogram
};

inline std::uint64_t hash_row(const Matrix& x, std::size_t row) {
  std::uint64_t hash = 0;
  for (std::size_t col = 0; col < x.cols; ++col) {
    // Adding zero turns -0 into 0.
    hash ^= std::bit_cast<std::uint64_t>(x.at(row, col) + 0.0);
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15ULL;
  }
  return hash;
}

inline bool rows_are_equal(const Matrix& x, std::size_t a, std::size_t b) {
  for (std::size_t col = 0; col < x.cols; ++col) {
    if (x.at(a, col) != x.at(b, col)) return false;
  }
  return true;
}

inline std::vector<DistinctRow> merge_duplicates(const Matrix& x, Dendrogram& dendrogram, Run& run) {
  std::vector<std::uint64_t> hashes(x.rows);
  for_blocks(run, x.rows, x.cols, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) hashes[row] = hash_row(x, row);
  });

  const int bits = static_cast<int>(std::bit_width(x.rows)) + 1;
  std::vector<Id> table(std::size_t{1} << bits, kNobody);
  std::vector<DistinctRow> distinct;
  distinct.reserve(x.rows);
  for (Id row = 0; row < x.rows; ++row) {
    if (row % 1024 == 0) run.checkpoint();
    const auto differs = [&](Id other) {
      return hashes[other] != hashes[row] || !rows_are_equal(x, other, row);
    };
    std::size_t place = hashes[row] >> (64 - bits);
    while (table[place] != kNobody && differs(distinct[table[place]].row))
      place = (place + 1) & (table.size() - 1);
    if (table[place] == kNobody) {
      table[place] = static_cast<Id>(distinct.size());
      distinct.push_back({.row = row, .copies = 1, .node = row});
    } else {
      DistinctRow& same = distinct[table[place]];
      same.node = dendrogram.merge(same.node, row, 0);
      ++same.copies;
    }
  }
  return distinct;
}

}  // namespace ward_parts
}  // namespace RELICGLASS_ISA
}  // namespace relicglass
