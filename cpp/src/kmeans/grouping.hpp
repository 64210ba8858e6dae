// A counting sort of one task's rows into groups that share a bucket.
#pragma once

#include "search.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

// A key is a bucket above a row's position in its task.
inline constexpr int kRowBits = 16;

// Where speculative store bypass is off, as on many cloud machines, a load waits for the address of
// every earlier store. So loops that scatter read several positions before they write any.
inline constexpr std::size_t kScatter = 8;

[[gnu::always_inline]] inline std::array<std::uint32_t, kScatter> load_positions(
    const std::uint32_t* values) {
  return {values[0], values[1], values[2], values[3], values[4], values[5], values[6], values[7]};
}

class Grouping {
 public:
  // `keys` has room for kScatter more.
  void sort(std::uint32_t* keys, std::size_t count, std::size_t buckets) {
    // The padding goes to an extra bucket.
    std::fill_n(keys + count, kScatter, static_cast<std::uint32_t>(buckets << kRowBits));
    if (ranks_.size() < count + kScatter) ranks_.resize(count + kScatter);
    sizes_.assign(buckets + 1, 0);
    std::uint32_t* sizes = sizes_.data();
    std::uint32_t* ranks = ranks_.data();
    for (std::size_t first = 0; first < count; first += kScatter) {
      const std::array<std::uint32_t, kScatter> some = load_positions(keys + first);
#pragma GCC unroll 8
      for (std::size_t index = 0; index < kScatter; ++index)
        ranks[first + index] = sizes[some[index] >> kRowBits]++;
    }

    lay_out(buckets);
    const std::uint32_t* starts = starts_.data();
    std::uint32_t* rows = rows_.data();
    for (std::size_t first = 0; first < count; first += kScatter) {
      std::array<std::uint32_t, kScatter> places;
#pragma GCC unroll 8
      for (std::size_t index = 0; index < kScatter; ++index) {
        places[index] = starts[keys[first + index] >> kRowBits] + ranks[first + index];
      }
#pragma GCC unroll 8
      for (std::size_t index = 0; index < kScatter; ++index) {
        rows[places[index]] = static_cast<std::uint16_t>(keys[first + index]);
      }
    }
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      const std::size_t end = starts[bucket] + sizes[bucket];
      if (sizes[bucket] > 0) std::fill(rows + end, rows + round_up(end, kGroupRows), rows[end - 1]);
    }
    std::fill_n(rows + starts[buckets], kRowsAhead, 0);
  }

  // Each group's bucket.
  const std::vector<std::uint32_t>& groups() const { return groups_; }
  // kGroupRows for each group. A short group repeats its last row.
  const std::uint32_t* rows() const { return rows_.data(); }

 private:
  void lay_out(std::size_t buckets) {
    groups_.clear();
    starts_.resize(buckets + 1);
    for (std::uint32_t bucket = 0; bucket < buckets; ++bucket) {
      starts_[bucket] = static_cast<std::uint32_t>(groups_.size() * kGroupRows);
      groups_.insert(groups_.end(), ceil_div(sizes_[bucket], kGroupRows), bucket);
    }
    starts_[buckets] = static_cast<std::uint32_t>(groups_.size() * kGroupRows);
    rows_.resize(std::max(rows_.size(), groups_.size() * kGroupRows + kRowsAhead));
  }

  std::vector<std::uint32_t> sizes_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> ranks_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> groups_;
};

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
