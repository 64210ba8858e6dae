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
        axes_(x.cols),
        headers_(rows.size()),
        rows_((rows.size() + 1) * x.cols),
        positions_(rows.size() * width_) {
    std::fill_n(row(count()), cols(), 0);
    for (std::size_t col = 0; col < x.cols; ++col) {
      origin_[col] = std::clamp(0.0, ranges.low[col], ranges.high[col]) * scale;
    }
    if (rows.size() >= kRowsWorthRotating) axes_ = Axes(sample_differences(rows), x.cols, width_);
  }

  // Makes cluster i the copies of `rows[i]`.
  void load(std::span<const DistinctRow> rows, Run& run) {
    for_blocks(run, rows.size(), width_, [&](std::size_t first, std::size_t end) {
      for (std::size_t id = first; id < end; ++id) {
        if (id + kPrefetchAhead < end) prefetch_input(rows[id + kPrefetchAhead].row);
        double* values = row(id);
        for (std::size_t col = 0; col < cols(); ++col) values[col] = x_.at(rows[id].row, col) * scale_;
        headers_[id] = {rows[id].copies, static_cast<Id>(count())};
      }
      locate(end - first, [&](std::size_t index) { return first + index; });
    });
  }

  // Threads may merge different pairs at once.
  void merge(std::span<const Pair> pairs) {
    for (const Pair& pair : pairs) {
      prefetch(pair.kept);
      prefetch(pair.absorbed);
    }
    for (const Pair& pair : pairs) absorb(pair);
    locate(pairs.size(), [&](std::size_t index) { return pairs[index].kept; });
  }

  // The same bits for (a, b) as for (b, a). The squares are added in column order, as SciPy adds
  // them, so that rounding settles most ties between rows in the same way.
  double cost(Id a, Id b) const {
    const Centroid start = centroid(a);
    const Centroid end = centroid(b);
    double square = 0;
    for (std::size_t col = 0; col < cols(); ++col) {
      const double gap = end.from(start, col);
      square += gap * gap;
    }
    return size(a) * size(b) / (size(a) + size(b)) * square;
  }

  void prefetch(Id id) const {
    const Centroid values = centroid(id);
    for (std::size_t col = 0; col < cols() + 7; col += 8) {
      __builtin_prefetch(values.rounded + std::min(col, cols() - 1));
      __builtin_prefetch(values.remainder + std::min(col, cols() - 1));
    }
  }

  std::size_t count() const { return headers_.size(); }
  std::size_t cols() const { return x_.cols; }
  std::size_t leading_axes() const { return axes_.leading(); }
  std::size_t width() const { return width_; }
  double size(Id id) const { return headers_[id].size; }
  const double* position(Id id) const { return &positions_[id * width_]; }

  // How far rounding may have moved a position.
  double position_error(Id id) const {
    return axes_.relative_error() * std::sqrt(dot(position(id), position(id), width_));
  }

 private:
  static constexpr std::size_t kRowsWorthRotating = 1024;
  static constexpr std::size_t kSampleRows = 256;

  struct Centroid {
    const double* rounded;
    const double* remainder;

    double from(const Centroid& start, std::size_t col) const {
      return (rounded[col] - start.rounded[col]) + (remainder[col] - start.remainder[col]);
    }
  };

  // A merged cluster keeps its remainder in the row of one that it absorbed. The others share a
  // row of zeros.
  struct Header {
    Id size;
    Id remainder_row;
  };

  double* row(std::size_t index) { return &rows_[index * cols()]; }
  Centroid centroid(std::size_t id) const {
    return {&rows_[id * cols()], &rows_[headers_[id].remainder_row * cols()]};
  }

  void prefetch_input(Id index) const {
    for (std::size_t col = 0; col < cols(); col += x_.rows_are_contiguous ? 4 : 1) {
      __builtin_prefetch(x_.is_float32 ? static_cast<const void*>(x_.address<float>(index, col))
                                       : x_.address<double>(index, col));
    }
  }

  void absorb(Pair pair) {
    // Stepping from the larger cluster keeps the step, and its rounding, small.
    const bool kept_is_larger = size(pair.kept) >= size(pair.absorbed);
    const Centroid larger = centroid(kept_is_larger ? pair.kept : pair.absorbed);
    const Centroid smaller = centroid(kept_is_larger ? pair.absorbed : pair.kept);
    const double share =
        std::min(size(pair.kept), size(pair.absorbed)) / (size(pair.kept) + size(pair.absorbed));
    headers_[pair.kept] = {headers_[pair.kept].size + headers_[pair.absorbed].size, pair.absorbed};
    double* rounded = row(pair.kept);
    double* remainder = row(pair.absorbed);
    for (std::size_t col = 0; col < cols(); ++col) {
      const double start = larger.rounded[col];
      const double step = share * smaller.from(larger, col) + larger.remainder[col];
      // Knuth's two-sum.
      const double sum = start + step;
      const double taken = sum - start;
      rounded[col] = sum;
      remainder[col] = (start - (sum - taken)) + (step - taken);
    }
  }

  template <class IdAt>
  void locate(std::size_t count, IdAt&& id_at) {
    const auto position_at = [&](std::size_t index) { return &positions_[id_at(index) * width_]; };
    for (std::size_t index = 0; index < count; ++index) {
      const Centroid values = centroid(id_at(index));
      double* target = position_at(index);
      store(target + width_ - kLanes, Doubles(0));
      for (std::size_t col = 0; col < cols(); ++col) {
        target[col] = (values.rounded[col] - origin_[col]) + values.remainder[col];
      }
    }
    axes_.rotate(count, position_at);
  }

  std::vector<double> sample_differences(std::span<const DistinctRow> rows) const {
    std::vector<double> sample(kSampleRows * width_);
    Random random;
    for (std::size_t start = 0; start < sample.size(); start += width_) {
      const Id from = rows[random.below(rows.size())].row;
      const Id to = rows[random.below(rows.size())].row;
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
  std::vector<Header> headers_;
  Buffer<double> rows_;
  Buffer<double> positions_;
};

}  // namespace ward_parts
}  // namespace RELICGLASS_ISA
}  // namespace relicglass
