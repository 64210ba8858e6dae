// Rows of any Matrix as float64 columns in the first-level cache, so that a kernel handles one row
// a lane and a row's result does not depend on the layout or on its neighbours.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"
#include "transpose.hpp"
#include "vector.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

// So few that the arithmetic on one tile overlaps the prefetch of the next.
inline constexpr std::size_t kTileRows = 32;

// The rows that are worked on at once. A tile is padded to a multiple of it.
inline constexpr std::size_t kStepVectors = 4;
inline constexpr std::size_t kStepRows = kStepVectors * kLanes;

template <class T>
inline Doubles load_as_doubles(const T* address) {
  if constexpr (std::is_same_v<T, double>) {
    return load(address);
  } else {
    std::array<double, kLanes> widened;
    std::copy_n(address, kLanes, widened.begin());
    return load(widened.data());
  }
}

template <class T>
inline void transpose_square(const T* source, std::ptrdiff_t source_stride, double* target,
                             std::size_t target_stride) {
  std::array<Doubles, kLanes> square;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    square[lane] = load_as_doubles(source + static_cast<std::ptrdiff_t>(lane) * source_stride);
  }
  transpose_vectors<double>(square);
  for (std::size_t lane = 0; lane < kLanes; ++lane) store(target + lane * target_stride, square[lane]);
}

// Asks for the `count` values that lie `bytes` further on, which may be past the end of the array.
template <class T>
inline void prefetch_ahead(const T* values, std::size_t count, std::size_t bytes = 4096) {
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(values) + bytes;
  for (std::size_t offset = 0; offset < count * sizeof(T); offset += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(start + offset));  // NOLINT(performance-no-int-to-ptr)
  }
}

class Tile {
 public:
  // Not a power of two, so that the columns fall into different cache sets.
  static constexpr std::size_t kStride = kTileRows + 8;

  explicit Tile(std::size_t cols) : values_(cols * kStride) {}

  double* column(std::size_t col) { return values_.data() + col * kStride; }
  const double* column(std::size_t col) const { return values_.data() + col * kStride; }

  // Copies up to kTileRows rows. The last row is repeated up to a whole step.
  void fill(const Matrix& x, std::size_t first, std::size_t count) {
    x.is_float32 ? copy<float>(x, first, count) : copy<double>(x, first, count);
    const std::size_t padded = round_up(count, kStepRows);
    if (padded == count) return;
    for (std::size_t col = 0; col < x.cols; ++col) {
      std::fill(column(col) + count, column(col) + padded, column(col)[count - 1]);
    }
  }

  // Writes the first `count` rows of the first `cols` columns, row by row.
  void write_rows(std::size_t cols, std::size_t count, double* rows) const {
    std::size_t row = 0;
    for (; cols >= kLanes && row + kLanes <= count; row += kLanes) {
      for (std::size_t next = 0; next < cols; next += kLanes) {
        const std::size_t col = std::min(next, cols - kLanes);
        transpose_square(column(col) + row, kStride, rows + row * cols + col, cols);
      }
    }
    for (std::size_t col = 0; col < cols; ++col) {
      for (std::size_t rest = row; rest < count; ++rest) rows[rest * cols + col] = column(col)[rest];
    }
  }

  // Whether the first `count` rows are finite and within kLargestValue.
  bool is_finite(std::size_t cols, std::size_t count) const {
    Doubles::batch_bool_type fine(true);
    for (std::size_t col = 0; col < cols; ++col) {
      for (std::size_t row = 0; row < count; row += kLanes) {
        fine = fine && xsimd::abs(load(column(col) + row)) <= kLargestValue;
      }
    }
    return xsimd::all(fine);
  }

 private:
  template <class T>
  static void copy_whole(const T* source, double* target) {
    for (std::size_t row = 0; row < kTileRows; row += kLanes)
      store(target + row, load_as_doubles(source + row));
  }

  template <class T>
  void copy(const Matrix& x, std::size_t first, std::size_t count) {
    const std::ptrdiff_t stride = x.row_stride;
    const std::size_t done = x.rows_are_contiguous && x.cols >= kLanes ? transpose<T>(x, first, count) : 0;
    if (done == count) return;
    for (std::size_t col = 0; col < x.cols; ++col) {
      const T* source = x.address<T>(first + done, col);
      double* target = column(col) + done;
      if (stride == 1) {
        prefetch_ahead(source, count - done, 2 * kTileRows * sizeof(T));
        // A whole tile's fixed length lets the copy be inlined.
        count - done == kTileRows ? copy_whole(source, target)
                                  : void(std::copy_n(source, count - done, target));
      } else {
        for (std::size_t row = 0; row < count - done; ++row) {
          target[row] = source[static_cast<std::ptrdiff_t>(row) * stride];
        }
      }
    }
  }

  // Copies whole squares of a row-major matrix, and returns the number of rows that it covered.
  template <class T>
  std::size_t transpose(const Matrix& x, std::size_t first, std::size_t count) {
    const std::ptrdiff_t stride = x.row_stride;
    const std::size_t cols = x.cols;
    const T* source = x.address<T>(first, 0);
    double* target = values_.data();
    std::size_t row = 0;
    for (; row + kLanes <= count; row += kLanes) {
      const T* corner = source + static_cast<std::ptrdiff_t>(row) * stride;
      prefetch_ahead(corner, kLanes * cols);
      for (std::size_t next = 0; next < cols; next += kLanes) {
        const std::size_t col = std::min(next, cols - kLanes);
        transpose_square(corner + col, stride, target + col * kStride + row, kStride);
      }
    }
    return row;
  }

  AlignedVector<double> values_;
};

// Calls `visit(tile, first_row, count)` for the rows from `first` to `end`.
template <class Visit>
void for_each_tile(const Matrix& x, std::size_t first, std::size_t end, Visit&& visit) {
  Tile tile(x.cols);
  for (; first < end; first += kTileRows) {
    const std::size_t count = std::min(kTileRows, end - first);
    tile.fill(x, first, count);
    visit(tile, first, count);
  }
}

// Calls `visit(row, values)` for the rows from `first` to `end`. `width` numbers may be read from
// `values`, of which only the first `x.cols` mean anything.
template <class Visit>
void for_each_row(const Matrix& x, std::size_t first, std::size_t end, std::size_t width, Visit&& visit) {
  const std::size_t cols = x.cols;
  if (!x.is_float32 && x.rows_are_contiguous && x.row_stride == static_cast<std::ptrdiff_t>(cols)) {
    const std::size_t in_place = std::min(end, x.rows - std::min(x.rows, ceil_div(width, cols)));
    for (const double* values = x.address<double>(first, 0); first < in_place; ++first, values += cols) {
      prefetch_ahead(values, cols);
      visit(first, values);
    }
  }
  if (first == end) return;
  AlignedVector<double> rows(kLanes * width);
  Tile tile(width);
  for (; first < end; first += kTileRows) {
    const std::size_t count = std::min(kTileRows, end - first);
    tile.fill(x, first, count);
    for (std::size_t row = 0; row < count; row += kLanes) {
      for (std::size_t col = 0; col < cols; col += kLanes) {
        transpose_square(tile.column(col) + row, Tile::kStride, rows.data() + col, width);
      }
      for (std::size_t lane = 0; lane < std::min(kLanes, count - row); ++lane) {
        visit(first + row + lane, rows.data() + lane * width);
      }
    }
  }
}

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
