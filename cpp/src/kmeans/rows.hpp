// The two forms in which k-means reads rows: as they are, and as a centred float32 copy.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "../buffer.hpp"
#include "../scale.hpp"
#include "../tile.hpp"
#include "../transpose.hpp"
#include "relicglass/ranges.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

inline constexpr std::size_t kCacheLine = 64;

inline Matrix row_major(std::span<const double> values, std::size_t cols) {
  Matrix x{.rows = values.size() / cols,
           .cols = cols,
           .columns = std::vector<const void*>(cols),
           .row_stride = static_cast<std::ptrdiff_t>(cols),
           .rows_are_contiguous = true};
  for (std::size_t col = 0; col < cols; ++col) x.columns[col] = values.data() + col;
  return x;
}

// One row at a time in float64, without a copy where the layout allows.
class RowReader {
 public:
  explicit RowReader(const Matrix& x) : x_(x), in_place_(x.rows_are_contiguous && !x.is_float32) {
    // The slack keeps two threads' copies out of one cache line.
    if (!in_place_) copy_.resize(x.cols + kCacheLine / sizeof(double));
  }

  const double* operator()(std::size_t row) {
    if (in_place_) return x_.address<double>(row, 0);
    if (x_.rows_are_contiguous) {
      std::copy_n(x_.address<float>(row, 0), x_.cols, copy_.data());
    } else {
      x_.is_float32 ? gather<float>(row) : gather<double>(row);
    }
    return copy_.data();
  }

  // Unless it is inlined first, GCC drops a function that only prefetches, as having no effect.
  [[gnu::always_inline]] void prefetch(std::size_t row) const {
    x_.is_float32 ? prefetch<float>(row) : prefetch<double>(row);
  }

 private:
  template <class T>
  void gather(std::size_t row) {
    for (std::size_t col = 0; col < x_.cols; ++col) copy_[col] = *x_.address<T>(row, col);
  }

  template <class T>
  [[gnu::always_inline]] void prefetch(std::size_t row) const {
    const std::size_t step = x_.rows_are_contiguous ? kCacheLine / sizeof(T) : 1;
    for (std::size_t col = 0; col + 1 < x_.cols; col += step) __builtin_prefetch(x_.address<T>(row, col));
    __builtin_prefetch(x_.address<T>(row, x_.cols - 1));
  }

  const Matrix& x_;
  bool in_place_;
  std::vector<double> copy_;
};

inline double squared_distance(const double* a, const double* b, std::size_t cols, double scale) {
  Doubles sums(0.0);
  std::size_t col = 0;
  for (; col + kLanes <= cols; col += kLanes) {
    const Doubles step = (load(a + col) - load(b + col)) * scale;
    sums = xsimd::fma(step, step, sums);
  }
  double sum = xsimd::reduce_add(sums);
  for (; col < cols; ++col) {
    const double step = (a[col] - b[col]) * scale;
    sum += step * step;
  }
  return sum;
}

// Coordinates (x - origin) * scale, in which typical rows are of size 1. All distances are in them.
struct Frame {
  std::vector<double> origin;
  double scale = 1;
};

// The medians and the reach of a few evenly spaced rows.
inline Frame sampled_frame(const Matrix& x) {
  std::array<double, 31> sample;
  const std::size_t count = std::min(sample.size(), x.rows);
  Frame frame{.origin = std::vector<double>(x.cols)};
  double reach = 0;
  for (std::size_t col = 0; col < x.cols; ++col) {
    for (std::size_t index = 0; index < count; ++index) {
      sample[index] = x.at(index * x.rows / count, col);
      if (!(std::abs(sample[index]) <= kLargestValue)) require_finite(x);
    }
    std::sort(sample.begin(), sample.begin() + count);
    const double median = frame.origin[col] = sample[count / 2];
    reach = std::max({reach, median - sample[0], sample[count - 1] - median});
  }
  frame.scale = scale_to_unit(reach);
  return frame;
}

// Floats from one packed row to the next. Short rows do not straddle cache lines.
inline std::size_t packed_stride(std::size_t cols) {
  return cols <= 16 ? std::bit_ceil(cols) : round_up(cols, 4);
}

// Rounds rows to float32 in a frame, and keeps their sums for the variance.
class Packer {
 public:
  Packer(const Matrix& x, const Frame& frame)
      : x_(x),
        frame_(frame),
        tile_(x.cols),
        narrow_(round_up(x.cols, kFloatLanes) * kStride),
        sums_(x.cols) {}

  // Writes exactly `count` packed rows.
  void pack(std::size_t first, std::size_t count, float* target) {
    for (std::size_t done = 0; done < count; done += kTileRows) {
      const std::size_t rows = std::min(kTileRows, count - done);
      tile_.fill(x_, first + done, rows);
      if (!tile_.is_finite(x_.cols, rows)) require_finite(x_);
      for (std::size_t col = 0; col < x_.cols; ++col) narrow(col, rows);
      write_rows(rows, target + done * packed_stride(x_.cols));
    }
  }

  const std::vector<double>& sums() const { return sums_; }
  double squares() const { return xsimd::reduce_add(squares_); }

 private:
  static constexpr std::size_t kStride = kTileRows + 16;

  void narrow(std::size_t col, std::size_t rows) {
    double* values = tile_.column(col);
    const double origin = frame_.origin[col];
    const double scale = frame_.scale;
    const std::size_t padded = round_up(rows, kFloatLanes);
    std::fill(values + rows, values + padded, origin);
    std::array<Doubles, 2> sums{0.0, 0.0};
    std::array<Doubles, 2> squares{0.0, 0.0};
    for (std::size_t row = 0; row < padded; row += kFloatLanes) {
      for (std::size_t half = 0; half < 2; ++half) {
        const Doubles value = (load(values + row + half * kLanes) - origin) * scale;
        store(values + row + half * kLanes, value);
        sums[half] += value;
        squares[half] = xsimd::fma(value, value, squares[half]);
      }
    }
    std::copy_n(values, padded, narrow_.data() + col * kStride);
    sums_[col] += xsimd::reduce_add(sums[0] + sums[1]);
    squares_ += squares[0] + squares[1];
  }

  void write_rows(std::size_t rows, float* target) {
    const std::size_t cols = x_.cols;
    const std::size_t stride = packed_stride(cols);
    const float* source = narrow_.data();
    // A vector may spill into the next rows, which are therefore written after it. The last few rows
    // have no such room.
    const std::size_t spill = ceil_div(round_up(cols, kFloatLanes), stride) - 1;
    std::size_t row = 0;
    for (; row + kFloatLanes + spill <= rows; row += kFloatLanes) {
      for (std::size_t col = round_up(cols, kFloatLanes); col > 0;) {
        col -= kFloatLanes;
        Square<float> square;
        for (std::size_t lane = 0; lane < kFloatLanes; ++lane) {
          square[lane] = load(source + (col + lane) * kStride + row);
        }
        transpose_vectors<float>(square);
        for (std::size_t lane = 0; lane < kFloatLanes; ++lane) {
          store(target + (row + lane) * stride + col, square[lane]);
        }
      }
    }
    for (; row < rows; ++row) {
      for (std::size_t col = 0; col < cols; ++col) target[row * stride + col] = source[col * kStride + row];
    }
  }

  const Matrix& x_;
  const Frame& frame_;
  Tile tile_;
  AlignedVector<float> narrow_;
  std::vector<double> sums_;
  Doubles squares_{0.0};
};

// The rows that k-means is fitted to.
struct Dataset {
  Dataset(const Matrix& rows, const double* row_weights, Run& run)
      : x(rows),
        weights(row_weights),
        frame(sampled_frame(rows)),
        packed(rows.rows * packed_stride(rows.cols) + kFloatLanes) {
    const double squares = pack(run);
    if (squares > 0x1p-40 && squares < 0x1p90) return;
    // The sample missed the scale.
    frame.scale = scale_to_unit(widest_range(column_ranges<kIsa>(x, run)));
    pack(run);
  }

  double weight(std::size_t row) const { return weights != nullptr ? weights[row] : 1.0; }

  const Matrix& x;
  const double* weights;
  Frame frame;
  Buffer<float> packed;
  double mean_variance = 0;

 private:
  double pack(Run& run) {
    const std::size_t stride = packed_stride(x.cols);
    // Two threads that first touch one huge page would both clear it.
    const std::size_t task_rows = round_up(ceil_div(kHugePage / sizeof(float), stride), kTileRows);
    const std::size_t tasks = ceil_div(x.rows, task_rows);
    std::vector<double> sums(tasks * x.cols);
    std::vector<double> squares(tasks);
    run.parallel_for(tasks, [&](std::size_t task, std::size_t) {
      Packer packer(x, frame);
      const std::size_t first = task * task_rows;
      packer.pack(first, std::min(task_rows, x.rows - first), packed.data() + first * stride);
      std::copy_n(packer.sums().data(), x.cols, sums.data() + task * x.cols);
      squares[task] = packer.squares();
    });
    double total = 0;
    for (const double part : squares) total += part;
    const auto rows = static_cast<double>(x.rows);
    double variance = total / rows;
    for (std::size_t col = 0; col < x.cols; ++col) {
      double sum = 0;
      for (std::size_t task = 0; task < tasks; ++task) sum += sums[task * x.cols + col];
      variance -= (sum / rows) * (sum / rows);
    }
    mean_variance = std::max(variance, 0.0) / static_cast<double>(x.cols);
    return total;
  }
};

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
