// Closure and log-ratios of each row (Aitchison 1986; Egozcue et al. 2003): O(rows x cols).
//
// A row's parts are added in column order, so its result depends on no other row.
#pragma once

#include <cstddef>

#include "relicglass/isa.hpp"
#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"

namespace relicglass {

// Writes rows x cols: each row scaled to sum to `total`. NaN adds nothing and stays NaN, and a row of
// zeros stays one. Returns whether every part was finite and not negative, and every sum positive.
template <Isa>
bool close_rows(const Matrix& x, double total, double* closed, Run& run);

enum class LogRatio {
  centred,    // each part over the geometric mean of all: cols values
  additive,   // each other part over the reference: cols - 1 values
  isometric,  // sqrt(i / (i + 1)) log(geometric mean of the first i parts / the next): cols - 1 values
};

// Returns whether every part was finite and positive. If not, the ratios mean nothing.
template <Isa>
bool log_ratios(const Matrix& x, LogRatio kind, std::size_t reference, double* ratios, Run& run);

}  // namespace relicglass
