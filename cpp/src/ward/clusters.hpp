// The clusters: their centroids, which decide every merge, and their positions, which guide the search.
//
// A centroid is in the input's own columns, as a rounded value and what the rounding left out, so
// that the difference of two is accurate however far both lie from zero. A position is the centroid
// moved near zero and rotated to the main axes.
#pragma once

#include <span>
#include <vector>

#include "axes.hpp"
#include "duplicates.hpp"
#include "relicglass/ranges.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {
namespace ward_parts {

struct Pair {
  Id kept;
  Id absorbed;
};

class Clusters {
 public:
  // `scale` is a power of two that multiplies every value.
  Clusters(const Matrix& x, std::span<const DistinctRow> rows, const Ranges& ranges, double scale)
      : x_(x),
        scale_(scale),
        width_(round_up(x.cols, kLanes)),
        origin_(x.cols),
        sizes_(rows.size()),
        centroids_(rows.size() * 2 * x.cols),
        positions_(rows.size() * width_) {
    for (std::size_t col = 0; col < x.cols; ++col) {
      origin_[col] = std::clamp(0.0, ranges.low[col], ranges.high[col]) * scale;
    }
    if (rows.size() >= kRowsWorthRotating) axes_ = Axes(sample_differences(rows), x.cols, width_);
  }

  // Makes cluster i the copies of `rows[i]`.
  void load(std::span<const DistinctRow> rows, Run& run) {
    for_blocks(run, rows.size(), width_, [&](std::size_t first, std::size_t end) {
      for (std::size_t id = first; id < end; ++id) {
        double* values = centroid(id);
        for (std::size_t col = 0; col < cols(); ++col) values[col] = x_.at(rows[id].row, col) * scale_;
        std::fill_n(values + cols(), cols(), 0);
        sizes_[id] = rows[id].copies;
      }
      locate(end - first, [&](std::size_t index) { return first + index; });
    });
  }

  void merge(std::span<const Pair> pairs, Run& run) {
    for_blocks(run, pairs.size(), width_, [&](std::size_t first, std::size_t end) {
      for (std::size_t index = first; index < end; ++index) absorb(pairs[index]);
      locate(end - first, [&](std::size_t index) { return pairs[first + index].kept; });
    });
  }

  // The same bits for (a, b) as for (b, a). The squares are added in column order, as SciPy adds
  // them, so that rounding settles most ties between rows in the same way.
  double cost(Id a, Id b) const {
    const double* from = centroid(a);
    const double* to = centroid(b);
    double square = 0;
    for (std::size_t col = 0; col < cols(); ++col) {
      const double gap = difference(from, to, col);
      square += gap * gap;
    }
    return size(a) * size(b) / (size(a) + size(b)) * square;
  }

  std::size_t count() const { return sizes_.size(); }
  std::size_t cols() const { return x_.cols; }
  std::size_t width() const { return width_; }
  double size(Id id) const { return sizes_[id]; }
  const double* position(Id id) const { return positions_.at(id * width_); }

  // How far rounding may have moved a position.
  double position_error(Id id) const {
    return axes_.relative_error() * std::sqrt(dot(position(id), position(id), width_));
  }

 private:
  static constexpr std::size_t kRowsWorthRotating = 1024;
  static constexpr std::size_t kSampleRows = 256;

  double* centroid(std::size_t id) { return centroids_.at(id * 2 * cols()); }
  const double* centroid(std::size_t id) const { return centroids_.at(id * 2 * cols()); }

  double difference(const double* from, const double* to, std::size_t col) const {
    return (to[col] - from[col]) + (to[cols() + col] - from[cols() + col]);
  }

  void absorb(Pair pair) {
    double* kept = centroid(pair.kept);
    const double* absorbed = centroid(pair.absorbed);
    // Stepping from the larger cluster keeps the step, and its rounding, small.
    const bool kept_is_larger = sizes_[pair.kept] >= sizes_[pair.absorbed];
    const double* from = kept_is_larger ? kept : absorbed;
    const double* to = kept_is_larger ? absorbed : kept;
    const double smaller = std::min(size(pair.kept), size(pair.absorbed));
    sizes_[pair.kept] += sizes_[pair.absorbed];
    const double share = smaller / size(pair.kept);
    for (std::size_t col = 0; col < cols(); ++col) {
      const double start = from[col];
      const double step = share * difference(from, to, col) + from[cols() + col];
      // Knuth's two-sum.
      const double sum = start + step;
      const double taken = sum - start;
      kept[col] = sum;
      kept[cols() + col] = (start - (sum - taken)) + (step - taken);
    }
  }

  template <class IdAt>
  void locate(std::size_t count, IdAt&& id_at) {
    const auto position_at = [&](std::size_t index) { return positions_.at(id_at(index) * width_); };
    for (std::size_t index = 0; index < count; ++index) {
      const double* values = centroid(id_at(index));
      double* target = position_at(index);
      store(target + width_ - kLanes, Doubles(0));
      for (std::size_t col = 0; col < cols(); ++col) {
        target[col] = (values[col] - origin_[col]) + values[cols() + col];
      }
    }
    axes_.rotate(count, position_at);
  }

  std::vector<double> sample_differences(std::span<const DistinctRow> rows) const {
    std::vector<double> sample(kSampleRows * width_);
    std::uint64_t state = 0;
    const auto draw = [&] {
      state = state * 6364136223846793005ULL + 1442695040888963407ULL;
      return rows[(state >> 32) % rows.size()].row;
    };
    for (std::size_t start = 0; start < sample.size(); start += width_) {
      const Id from = draw();
      const Id to = draw();
      for (std::size_t col = 0; col < cols(); ++col) {
        sample[start + col] = (x_.at(to, col) - x_.at(from, col)) * scale_;
      }
    }
    return sample;
  }

  const Matrix& x_;
  double scale_;
  std::size_t width_;
  std::vector<double> origin_;
  Axes axes_;
  std::vector<Id> sizes_;
  Buffer<double> centroids_;
  Buffer<double> positions_;
};

}  // namespace ward_parts
}  // namespace RELICGLASS_ISA
}  // namespace relicglass
