#include "relicglass/matrix.hpp"

#include <cmath>
#include <string>

#include "relicglass/error.hpp"

namespace relicglass {

void require_finite(const Matrix& x) {
  for (std::size_t row = 0; row < x.rows; ++row) {
    for (std::size_t col = 0; col < x.cols; ++col) {
      const double value = x.at(row, col);
      if (std::abs(value) <= kLargestValue) continue;
      const char* cause = std::isnan(value)   ? "NaN (a missing value)"
                          : std::isinf(value) ? "infinity"
                                              : "a value too large to square without overflow (beyond 1e100)";
      throw InputError(std::string("X contains ") + cause + " in row " + std::to_string(row) + ", column " +
                       std::to_string(col));
    }
  }
}

}  // namespace relicglass
