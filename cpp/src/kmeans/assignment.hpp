// Each row's nearest centre, kept up to date as the centres move, without touching most rows.
//
// A search leaves a row at most `upper` from its centre and at least `lower` from any other. Its reach,
// upper + lower, is rounded up to a level. When the centres move, upper grows by its own centre's step,
// and lower shrinks by the longest step among the centres within reach of its own. That includes its
// own, so the reach does not grow, and a centre out of reach stays at least reach - upper >= lower away.
//
// All rows of one centre and level thus lose the same amount of the gap lower - upper. A clock adds up
// those losses, and a row only stores the reading at which its gap is used up.
#pragma once

#include <bit>
#include <optional>

#include "search.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

struct Move {
  std::size_t row;
  std::int32_t from;
  std::int32_t to;
};

class Assignment {
 public:
  Assignment(const Dataset& data, const std::vector<double>& centers, Run& run)
      : data_(data),
        run_(run),
        clusters_(centers.size() / data.x.cols),
        task_rows_(search_task_rows(clusters_, data.x.cols)),
        level_bits_(clusters_ <= kMostAnchors && data.x.rows >= kRowsPerAnchor * clusters_ ? kLevelBits : 0),
        table_(data.frame, clusters_, has_anchors()),
        clocks_(clusters_ << level_bits_),
        clock_of_(data.x.rows),
        expiry_(data.x.rows),
        moves_(ceil_div(data.x.rows, task_rows_)),
        scratch_(run.workers(moves_.size())) {
    table_.set(centers.data(), run);
    for_each_task([&](std::size_t first, std::size_t count, Scratch& scratch) {
      search_rows(scratch.search, table_, packed(first), first, count,
                  [&](const std::uint32_t* rows, std::size_t size, const Found& found) {
                    record(first, rows, size, found, nullptr);
                  });
    });
  }

  // Follows the centres, each of which has moved by its step. Returns the rows that changed centre.
  const std::vector<std::vector<Move>>& follow(const std::vector<double>& centers,
                                               const std::vector<double>& steps) {
    table_.set(centers.data(), run_);
    advance_clocks(steps);
    for_each_task([&](std::size_t first, std::size_t count, Scratch& scratch) {
      scratch.moves.clear();
      const std::size_t groups = group_by_anchor(first, find_expired(first, count, scratch), scratch);
      search_groups(first, groups, scratch);
      moves_[first / task_rows_] = scratch.moves;
    });
    return moves_;
  }

  std::int32_t label(std::size_t row) const { return clock_of_[row] >> level_bits_; }

 private:
  // Sorting every centre's neighbours pays only when rows are many and the lists fit in memory.
  static constexpr std::size_t kRowsPerAnchor = 64;
  static constexpr std::size_t kMostAnchors = 2048;
  // A level is a float's exponent and two leading bits, from 2^-11 up. The top one has no limit.
  static constexpr int kLevelBits = 6;
  static constexpr int kLevelShift = 21;
  static constexpr std::int32_t kLowestLevel = std::bit_cast<std::int32_t>(0x1p-11F) >> kLevelShift;
  // Beyond this a clock is too coarse for small gaps, and all start again.
  static constexpr float kLatestClock = 256;

  struct Group {
    std::uint32_t anchor;
    std::uint32_t size;
  };

  struct alignas(kCacheLine) Scratch {
    GroupSearch search;
    std::vector<std::uint32_t> expired{};
    std::vector<std::uint32_t> places{};
    std::vector<std::uint32_t> grouped{};
    std::vector<Group> groups{};
    std::vector<Move> moves{};
  };

  bool has_anchors() const { return level_bits_ > 0; }
  const float* packed(std::size_t row) const {
    return data_.packed.data() + row * packed_stride(data_.x.cols);
  }

  template <class Work>
  void for_each_task(Work&& work) {
    run_.parallel_for(moves_.size(), [&](std::size_t task, std::size_t worker) {
      std::optional<Scratch>& scratch = scratch_[worker];
      if (!scratch) scratch.emplace(Scratch{GroupSearch(data_.x, table_)});
      work(task * task_rows_, std::min(task_rows_, data_.x.rows - task * task_rows_), *scratch);
    });
  }

  void advance_clocks(const std::vector<double>& steps) {
    const double longest = *std::max_element(steps.begin(), steps.end());
    const std::int32_t top = (1 << level_bits_) - 1;
    float latest = 0;
    for (std::size_t center = 0; center < clusters_; ++center) {
      float* clocks = &clocks_[center << level_bits_];
      const auto advance = [&](std::int32_t level, double longest_in_reach) {
        clocks[level] = (clocks[level] + static_cast<float>(steps[center] + longest_in_reach)) * kRoundUp;
      };
      const Neighbor* next = has_anchors() ? table_.list(center) : nullptr;
      double nearby = steps[center];
      for (std::int32_t level = 0; level < top; ++level) {
        const auto reach = std::bit_cast<float>((kLowestLevel + level + 1) << kLevelShift);
        for (; next->distance < reach; ++next) nearby = std::max(nearby, steps[next->center]);
        advance(level, nearby);
      }
      advance(top, longest);
      latest = std::max(latest, clocks[top]);
    }
    if (latest < kLatestClock) return;
    std::fill(clocks_.begin(), clocks_.end(), 0.0F);
    std::fill_n(expiry_.data(), data_.x.rows, 0.0F);
  }

  std::size_t find_expired(std::size_t first, std::size_t count, Scratch& scratch) const {
    scratch.expired.resize(std::min(task_rows_, data_.x.rows));
    std::uint32_t* expired = scratch.expired.data();
    const std::int32_t* clock_of = clock_of_.data() + first;
    const float* expiry = expiry_.data() + first;
    const float* clocks = clocks_.data();
    std::size_t found = 0;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < count; ++row) {
      expired[found] = static_cast<std::uint32_t>(row);
      // Floats that are not negative compare as their bits do, and integers compare faster.
      found +=
          std::bit_cast<std::uint32_t>(clocks[clock_of[row]]) >= std::bit_cast<std::uint32_t>(expiry[row]);
    }
    return found;
  }

  // A counting sort that pads each anchor's rows to whole groups. Returns the number of groups.
  std::size_t group_by_anchor(std::size_t first, std::size_t count, Scratch& scratch) const {
    const std::int32_t* clock_of = clock_of_.data() + first;
    const int shift = has_anchors() ? kLevelBits : 31;
    const std::span expired(scratch.expired.data(), count);
    scratch.places.assign(has_anchors() ? clusters_ : 1, 0);
    std::uint32_t* places = scratch.places.data();
    for (const std::uint32_t row : expired) ++places[clock_of[row] >> shift];

    scratch.groups.clear();
    for (std::size_t index = 0; index < scratch.places.size(); ++index) {
      const auto anchor = static_cast<std::uint32_t>(has_anchors() ? index : table_.origin());
      const std::size_t size = std::exchange(places[index], scratch.groups.size() * kGroupRows);
      for (std::size_t done = 0; done < size; done += kGroupRows) {
        scratch.groups.push_back({anchor, static_cast<std::uint32_t>(std::min(kGroupRows, size - done))});
      }
    }
    const std::size_t needed = (scratch.groups.size() + kGroupsAhead) * kGroupRows;
    if (scratch.grouped.size() < needed) scratch.grouped.resize(needed);
    std::uint32_t* grouped = scratch.grouped.data();
    for (const std::uint32_t row : expired) grouped[places[clock_of[row] >> shift]++] = row;
    for (const std::uint32_t end : scratch.places) {
      if (end > 0) std::fill(grouped + end, grouped + round_up(end, kGroupRows), grouped[end - 1]);
    }
    std::fill_n(grouped + scratch.groups.size() * kGroupRows, kGroupsAhead * kGroupRows, 0);
    return scratch.groups.size();
  }

  static constexpr std::size_t kGroupsAhead = 2;

  void search_groups(std::size_t first, std::size_t groups, Scratch& scratch) {
    const float* rows_start = packed(first);
    const std::size_t stride = packed_stride(data_.x.cols);
    const std::size_t bytes = stride <= 16 ? 1 : (stride - 4) * sizeof(float) + kCacheLine;
    for (std::size_t index = 0; index < groups; ++index) {
      const std::uint32_t* rows = scratch.grouped.data() + index * kGroupRows;
      for (std::size_t lane = 0; lane < kGroupRows; ++lane) {
        prefetch_bytes(rows_start + rows[kGroupsAhead * kGroupRows + lane] * stride, bytes);
      }
      const Group group = scratch.groups[index];
      record(first, rows, group.size, scratch.search(rows_start, first, rows, group.size, group.anchor),
             &scratch.moves);
    }
  }

  void record(std::size_t first, const std::uint32_t* rows, std::size_t count, const Found& found,
              std::vector<Move>* moves) {
    using Integers = xsimd::batch<std::int32_t, Arch>;
    const int bits = level_bits_;
    std::array<std::int32_t, kGroupRows> clock;
    std::array<float, kGroupRows> gap;
    for (std::size_t lane = 0; lane < kGroupRows; lane += kFloatLanes) {
      const Floats upper = load(found.upper.data() + lane);
      const Floats lower = load(found.lower.data() + lane);
      const Integers level = (xsimd::bitwise_cast<std::int32_t>(upper + lower) >> kLevelShift) - kLowestLevel;
      store(clock.data() + lane, (load(found.center.data() + lane) << bits) +
                                     xsimd::clip(level, Integers(0), Integers((1 << bits) - 1)));
      store(gap.data() + lane, xsimd::max(lower - upper, Floats(0.0F)));
    }
    std::int32_t* clock_of = clock_of_.data() + first;
    float* expiry = expiry_.data() + first;
    const float* clocks = clocks_.data();
    std::array<std::int32_t, kGroupRows> before;
    std::uint32_t moved = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
      const std::uint32_t row = rows[lane];
      if (moves != nullptr) {
        before[lane] = clock_of[row] >> bits;
        moved |= static_cast<std::uint32_t>(before[lane] != found.center[lane]) << lane;
      }
      clock_of[row] = clock[lane];
      expiry[row] = (clocks[clock[lane]] + gap[lane]) * kRoundDown;
    }
    for (; moved != 0; moved &= moved - 1) {
      const int lane = std::countr_zero(moved);
      moves->push_back({first + rows[lane], before[lane], found.center[lane]});
    }
  }

  const Dataset& data_;
  Run& run_;
  std::size_t clusters_;
  std::size_t task_rows_;
  int level_bits_;
  CenterTable table_;
  std::vector<float> clocks_;
  Buffer<std::int32_t> clock_of_;  // a row's centre and level
  Buffer<float> expiry_;
  std::vector<std::vector<Move>> moves_;  // by task
  std::vector<std::optional<Scratch>> scratch_;
};

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
