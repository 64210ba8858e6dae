// A borrowed table of numbers. One pointer a column and one row stride describe row-major,
// column-major and strided arrays, and the separate columns of a data frame, without a copy.
#pragma once

#include <cstddef>
#include <vector>

namespace relicglass {

// Larger magnitudes are refused: sums of their squares could overflow.
inline constexpr double kLargestValue = 1e100;

struct Matrix {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<const void*> columns;
  std::ptrdiff_t row_stride = 1;  // in elements
  bool is_float32 = false;
  bool rows_are_contiguous = false;  // each column starts one element after the one before

  template <class T>
  const T* address(std::size_t row, std::size_t col) const {
    return static_cast<const T*>(columns[col]) + static_cast<std::ptrdiff_t>(row) * row_stride;
  }

  double at(std::size_t row, std::size_t col) const {
    return is_float32 ? *address<float>(row, col) : *address<double>(row, col);
  }
};

// Throws an InputError that names the first NaN, infinite or too large value, if there is one.
// It is slow: kernels notice such a value in their own first pass, and call this for the message.
void require_finite(const Matrix& x);

}  // namespace relicglass
