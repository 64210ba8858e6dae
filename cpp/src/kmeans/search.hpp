// The nearest centre of a group of rows, by a float32 filter that leaves doubtful rows to float64.
//
// The rows of a group share an anchor a: their present centre, or the frame's origin. With y = x - a,
//   |x - c|^2 = |c - a|^2 - 2 y.c + 2 y.a + |y|^2.
// Centres are visited in order of |c - a|, until |c - a| - |y| rules out the rest.
//
// The error bound. Let u = 2^-24, q be the second least computed square, and r = |y| + sqrt(q). A
// centre farther than sqrt(q) from x needs no bound, and any other has |c - a| <= r. Rounding x and a
// moves y by at most 2u(|a| + r), and so the square by 4u r(|a| + r) plus a second-order term, which
// adding 4u|a| to r covers. Rounding c and a moves the two products by 4u r(|a| + r). The terms of the
// sum total at most 4r(|a| + r), and each passes through at most cols + 6 roundings. So a square is
// within (4 cols + 32)u r(|a| + r) of the truth. kSpareRoundings covers the bound's own arithmetic, and
// kLeastRadius underflow. Overflow makes the bound infinite or NaN, which certifies nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "rows.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

inline constexpr float kRoundoff = 0x1p-24F;
inline constexpr float kRoundUp = 1 + 4 * kRoundoff;
inline constexpr float kRoundDown = 1 - 4 * kRoundoff;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr double kLargestSquare = 0x1p100;

struct Neighbor {
  float squared;
  float distance;  // rounded down
  std::int32_t center;
};

// The centres, and for each anchor the list of them by distance.
class CenterTable {
 public:
  // Centres are scored this many at a time.
  static constexpr std::size_t kStep = 4;

  CenterTable(const Frame& frame, std::size_t clusters, bool centers_are_anchors)
      : frame_(frame),
        cols_(frame.origin.size()),
        clusters_(clusters),
        first_anchor_(centers_are_anchors ? 0 : clusters),
        list_size_(round_up(clusters, kStep) + 1),
        columns_(cols_ * round_up(clusters, kExactStep)),
        packed_((clusters + 1) * cols_),
        norms_(clusters + 1),
        lists_((clusters + 1 - first_anchor_) * list_size_, Neighbor{kInfinity, kInfinity, 0}) {
    for (std::size_t index = 0; index < lists_.size(); ++index) {
      if (index % list_size_ < clusters) lists_[index].center = static_cast<std::int32_t>(index % list_size_);
    }
  }

  void set(const double* centers, Run& run) {
    is_in_range_ = true;
    for (std::size_t center = 0; center < clusters_; ++center) {
      const double* values = centers + center * cols_;
      double* column = columns_.data() + center / kExactStep * kExactStep * cols_ + center % kExactStep;
      for (std::size_t col = 0; col < cols_; ++col) {
        column[col * kExactStep] = values[col];
        packed_[center * cols_ + col] = static_cast<float>((values[col] - frame_.origin[col]) * frame_.scale);
      }
      const double squared = squared_distance(values, frame_.origin.data(), cols_, frame_.scale);
      is_in_range_ = is_in_range_ && squared < kLargestSquare;
      norms_[center] = static_cast<float>(std::sqrt(squared));
    }
    const std::size_t task_lists = ceil_div(std::size_t{1} << 18, clusters_ * (cols_ + 64));
    run.parallel_for(ceil_div(clusters_ + 1 - first_anchor_, task_lists), [&](std::size_t task, std::size_t) {
      std::vector<double> squares(padded_clusters());
      const std::size_t first = first_anchor_ + task * task_lists;
      for (std::size_t anchor = first; anchor < std::min(first + task_lists, clusters_ + 1); ++anchor) {
        measure(anchor == origin() ? frame_.origin.data() : centers + anchor * cols_, squares.data());
        sort_list(anchor, squares.data());
      }
    });
  }

  // Writes a point's float64 squared distances to the centres: `padded_clusters()` values.
  void measure(const double* point, double* squares) const {
    const double scale = frame_.scale;
    for (std::size_t first = 0; first < clusters_; first += kExactStep) {
      const double* column = columns_.data() + first * cols_;
      std::array<Doubles, 2> sums{0.0, 0.0};
      for (std::size_t col = 0; col < cols_; ++col, column += kExactStep) {
        for (std::size_t half = 0; half < 2; ++half) {
          const Doubles step = (load(column + half * kLanes) - point[col]) * scale;
          sums[half] = xsimd::fma(step, step, sums[half]);
        }
      }
      for (std::size_t half = 0; half < 2; ++half) store(squares + first + half * kLanes, sums[half]);
    }
  }

  std::size_t clusters() const { return clusters_; }
  std::size_t padded_clusters() const { return round_up(clusters_, kExactStep); }
  std::size_t origin() const { return clusters_; }
  bool is_in_range() const { return is_in_range_; }
  const float* packed(std::size_t anchor) const { return packed_.data() + anchor * cols_; }
  float norm(std::size_t anchor) const { return norms_[anchor]; }
  // Ends with at least one entry at infinity, after a whole number of steps.
  const Neighbor* list(std::size_t anchor) const { return &lists_[(anchor - first_anchor_) * list_size_]; }

 private:
  static constexpr std::size_t kExactStep = 2 * kLanes;

  void sort_list(std::size_t anchor, const double* squares) {
    Neighbor* first = &lists_[(anchor - first_anchor_) * list_size_];
    for (Neighbor& neighbor : std::span(first, clusters_)) {
      neighbor.squared = static_cast<float>(std::min(squares[neighbor.center], 4 * kLargestSquare));
      neighbor.distance = std::sqrt(neighbor.squared) * kRoundDown;
    }
    // The last iteration's order is nearly right, and then insertion is fastest.
    const auto nearer = [](const Neighbor& a, const Neighbor& b) { return a.squared < b.squared; };
    std::size_t shifts = 0;
    for (std::size_t next = 1; next < clusters_ && shifts < 8 * clusters_; ++next) {
      const Neighbor moving = first[next];
      std::size_t place = next;
      for (; place > 0 && nearer(moving, first[place - 1]); --place) first[place] = first[place - 1];
      first[place] = moving;
      shifts += next - place;
    }
    if (shifts >= 8 * clusters_) std::sort(first, first + clusters_, nearer);
  }

  const Frame& frame_;
  std::size_t cols_;
  std::size_t clusters_;
  std::size_t first_anchor_;
  std::size_t list_size_;
  bool is_in_range_ = true;
  AlignedVector<double> columns_;
  std::vector<float> packed_;
  std::vector<float> norms_;
  std::vector<Neighbor> lists_;
};

inline constexpr std::size_t kGroupVectors = kFloatLanes >= 16 ? 1 : 2;
inline constexpr std::size_t kGroupRows = kGroupVectors * kFloatLanes;

// For each row of a group: its centre, at most `upper` away, while every other is at least `lower` away.
struct Found {
  std::array<std::int32_t, kGroupRows> center;
  std::array<float, kGroupRows> upper;
  std::array<float, kGroupRows> lower;
};

class GroupSearch {
 public:
  GroupSearch(const Matrix& x, const CenterTable& table)
      : table_(table),
        reader_(x),
        cols_(x.cols),
        stride_(packed_stride(x.cols)),
        offsets_(round_up(x.cols, kFloatLanes) * kGroupRows),
        squares_(table.padded_clusters()) {}

  // Searches for the rows `first_row + rows[i]`, of which `packed` starts with `first_row`. It reads
  // kGroupRows of them, and answers for the first `count`.
  const Found& operator()(const float* packed, std::size_t first_row, const std::uint32_t* rows,
                          std::size_t count, std::size_t anchor) {
    gather(packed, rows);
    if (filter(anchor)) return found_;
    for (std::size_t lane = 0; lane < count; ++lane) {
      if (!(found_.lower[lane] > found_.upper[lane])) decide(first_row + rows[lane], lane);
    }
    return found_;
  }

 private:
  static constexpr std::size_t kSpareRoundings = 32;
  static constexpr float kLeastRadius = 0x1p-45F;
  using Group = std::array<Floats, kGroupVectors>;
  using Indices = xsimd::batch<std::int32_t, Arch>;

  struct Ranking {
    Group best;
    Group second;
    Group center;  // the bits of an integer
  };

  void gather(const float* packed, const std::uint32_t* rows) {
    float* offsets = offsets_.data();
    const std::size_t cols = cols_;
    for (std::size_t first = 0; first < kGroupRows; first += kFloatLanes) {
      std::array<const float*, kFloatLanes> sources;
      for (std::size_t lane = 0; lane < kFloatLanes; ++lane)
        sources[lane] = packed + rows[first + lane] * stride_;
      for (std::size_t col = 0; col < cols; col += kFloatLanes) {
        Square<float> square;
        for (std::size_t lane = 0; lane < kFloatLanes; ++lane) square[lane] = load(sources[lane] + col);
        transpose_vectors<float>(square);
        for (std::size_t lane = 0; lane < kFloatLanes; ++lane) {
          store(offsets + (col + lane) * kGroupRows + first, square[lane]);
        }
      }
    }
  }

  // Returns whether every row is certain.
  bool filter(std::size_t anchor) {
    const std::size_t cols = cols_;
    const float* point = table_.packed(anchor);
    float* offsets = offsets_.data();
    Group squared;
    Group base;
    squared.fill(0.0F);
    base.fill(0.0F);
    for (std::size_t col = 0; col < cols; ++col) {
      const Floats at(point[col]);
      for (std::size_t part = 0; part < kGroupVectors; ++part) {
        float* place = offsets + col * kGroupRows + part * kFloatLanes;
        const Floats step = at - load(place);
        const Floats twice = step + step;
        store(place, twice);
        squared[part] = xsimd::fma(step, step, squared[part]);
        base[part] = xsimd::fnma(twice, at, base[part]);
      }
    }
    Group length;
    Ranking ranking;
    for (std::size_t part = 0; part < kGroupVectors; ++part) {
      base[part] += squared[part];
      length[part] = xsimd::sqrt(squared[part]);
      ranking.best[part] = ranking.second[part] = static_cast<float>(kLargestSquare);
      ranking.center[part] = 0.0F;
    }

    const Neighbor* next = table_.list(anchor);
    const Neighbor* end = next + table_.clusters();
    for (bool is_settled = false; !is_settled && next < end;) {
      score(next, ranking);
      next += CenterTable::kStep;
      Floats::batch_bool_type settled(true);
      for (std::size_t part = 0; part < kGroupVectors; ++part) {
        const Floats rest = xsimd::max(next->distance - length[part], Floats(0.0F));
        settled = settled & (rest * rest > ranking.second[part] + base[part]);
      }
      is_settled = xsimd::all(settled);
    }

    const float norm = table_.norm(anchor);
    const float share =
        table_.is_in_range() ? static_cast<float>(4 * cols + 32 + kSpareRoundings) * kRoundoff : kInfinity;
    const float slack = 4 * kRoundoff * norm + kLeastRadius;
    Floats::batch_bool_type certain(true);
    for (std::size_t part = 0; part < kGroupVectors; ++part) {
      const Floats best = xsimd::max(ranking.best[part] + base[part], Floats(0.0F));
      const Floats second = xsimd::max(ranking.second[part] + base[part], Floats(0.0F));
      const Floats radius = length[part] + xsimd::sqrt(second) + slack;
      const Floats error = share * radius * (radius + norm);
      const Floats rest = xsimd::max(next->distance - length[part] * (1 + share) - slack, Floats(0.0F));
      const Floats upper = xsimd::sqrt(best + error);
      const Floats lower = xsimd::sqrt(xsimd::max(xsimd::min(second, rest * rest) - error, Floats(0.0F)));
      store(found_.upper.data() + part * kFloatLanes, upper);
      store(found_.lower.data() + part * kFloatLanes, lower);
      store(found_.center.data() + part * kFloatLanes,
            xsimd::bitwise_cast<std::int32_t>(ranking.center[part]));
      certain = certain & (lower > upper);
    }
    return xsimd::all(certain);
  }

  [[gnu::always_inline]] void score(const Neighbor* neighbors, Ranking& ranking) const {
    std::array<const float*, CenterTable::kStep> centers;
    std::array<Group, CenterTable::kStep> sums;
    for (std::size_t index = 0; index < CenterTable::kStep; ++index) {
      centers[index] = table_.packed(static_cast<std::size_t>(neighbors[index].center));
      for (Floats& sum : sums[index]) sum = neighbors[index].squared;
    }
    const float* offsets = offsets_.data();
    std::size_t col = 0;
    do {
      for (std::size_t part = 0; part < kGroupVectors; ++part) {
        const Floats twice = load(offsets + col * kGroupRows + part * kFloatLanes);
        for (std::size_t index = 0; index < CenterTable::kStep; ++index) {
          sums[index][part] = xsimd::fma(twice, Floats(centers[index][col]), sums[index][part]);
        }
      }
    } while (++col < cols_);
#pragma GCC unroll 4
    for (std::size_t index = 0; index < CenterTable::kStep; ++index) {
      const Floats center = xsimd::bitwise_cast<float>(Indices(neighbors[index].center));
      for (std::size_t part = 0; part < kGroupVectors; ++part) {
        const Floats sum = sums[index][part];
        ranking.center[part] = xsimd::select(sum < ranking.best[part], center, ranking.center[part]);
        ranking.second[part] = xsimd::min(ranking.second[part], xsimd::max(ranking.best[part], sum));
        ranking.best[part] = xsimd::min(ranking.best[part], sum);
      }
    }
  }

  [[gnu::noinline]] void decide(std::size_t row, std::size_t lane) {
    table_.measure(reader_(row), squares_.data());
    std::size_t best = 0;
    double least = squares_[0];
    double second = kLargestSquare;
    for (std::size_t center = 1; center < table_.clusters(); ++center) {
      second = std::min(second, std::max(least, squares_[center]));
      best = squares_[center] < least ? center : best;
      least = std::min(least, squares_[center]);
    }
    found_.center[lane] = static_cast<std::int32_t>(best);
    found_.upper[lane] = static_cast<float>(std::sqrt(least)) * kRoundUp + kLeastRadius;
    found_.lower[lane] = static_cast<float>(std::sqrt(second)) * kRoundDown;
  }

  const CenterTable& table_;
  RowReader reader_;
  std::size_t cols_;
  std::size_t stride_;
  AlignedVector<float> offsets_;  // by column: the rows, then -2y
  AlignedVector<double> squares_;
  Found found_{};
};

// Rows for one task: enough to fill each centre's groups, and few enough to notice Ctrl-C.
inline std::size_t search_task_rows(std::size_t clusters, std::size_t cols) {
  const std::size_t wanted = std::clamp<std::size_t>(512 * clusters, 8192, 65536);
  return round_up(std::min(wanted, ceil_div(std::size_t{1} << 30, clusters * (cols + 8))), kGroupRows);
}

// Searches `count` consecutive rows from the origin, and calls `use(rows, count, found)` for each group.
template <class Use>
void search_rows(GroupSearch& search, const CenterTable& table, const float* packed, std::size_t first_row,
                 std::size_t count, Use&& use) {
  std::array<std::uint32_t, kGroupRows> rows;
  for (std::size_t first = 0; first < count; first += kGroupRows) {
    const std::size_t size = std::min(kGroupRows, count - first);
    for (std::size_t lane = 0; lane < kGroupRows; ++lane) {
      rows[lane] = static_cast<std::uint32_t>(first + std::min(lane, size - 1));
    }
    use(rows.data(), size, search(packed, first_row, rows.data(), size, table.origin()));
  }
}

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
