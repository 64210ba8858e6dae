#include "relicglass/conditional.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "relicglass/blocks.hpp"
#include "relicglass/error.hpp"

namespace relicglass {
namespace {

// The precision matrix's rows for the missing columns, after Gauss-Jordan elimination in place on those
// columns: inv(P_mm) stands in the missing columns, and inv(P_mm) P_mo in the others.
std::vector<double> eliminate(const double* precision, std::size_t cols,
                              const std::vector<std::size_t>& missing) {
  std::vector<double> rows(missing.size() * cols);
  for (std::size_t i = 0; i < missing.size(); ++i) {
    std::copy_n(precision + missing[i] * cols, cols, &rows[i * cols]);
  }
  for (std::size_t i = 0; i < missing.size(); ++i) {
    double* pivot_row = &rows[i * cols];
    const double inverse = 1 / pivot_row[missing[i]];
    pivot_row[missing[i]] = 1;
    for (std::size_t col = 0; col < cols; ++col) pivot_row[col] *= inverse;
    for (std::size_t other = 0; other < missing.size(); ++other) {
      if (other == i) continue;
      double* row = &rows[other * cols];
      const double factor = row[missing[i]];
      row[missing[i]] = 0;
      for (std::size_t col = 0; col < cols; ++col) row[col] -= factor * pivot_row[col];
    }
  }
  return rows;
}

}  // namespace

void fill_missing(const Matrix& x, const Normal& normal, double* filled, double* spread, Run& run) {
  const std::size_t cols = x.cols;
  for_each_block(x.rows, run, [&](std::size_t first, std::size_t end) {
    std::vector<std::size_t> missing, solved_for;
    std::vector<double> solution, standardised(cols);
    for (std::size_t row = first; row < end; ++row) {
      missing.clear();
      for (std::size_t col = 0; col < cols; ++col) {
        const double value = x.at(row, col);
        if (std::abs(value) > kLargestValue) {
          throw InputError("row " + std::to_string(row) + " has a value that is infinite or beyond 1e100");
        }
        if (std::isnan(value)) missing.push_back(col);
        standardised[col] = std::isnan(value) ? 0 : (value - normal.means[col]) / normal.scales[col];
        filled[row * cols + col] = value;
        spread[row * cols + col] = 0;
      }
      if (!missing.empty() && missing != solved_for) {
        solution = eliminate(normal.precision, cols, missing);
        solved_for = missing;
      }
      for (std::size_t i = 0; i < missing.size(); ++i) {
        const double* slopes = &solution[i * cols];
        double mean = 0;
        for (std::size_t col = 0; col < cols; ++col) mean -= slopes[col] * standardised[col];
        const std::size_t col = missing[i];
        filled[row * cols + col] = normal.means[col] + mean * normal.scales[col];
        spread[row * cols + col] = std::sqrt(slopes[col]) * normal.scales[col];
      }
    }
  });
}

}  // namespace relicglass
