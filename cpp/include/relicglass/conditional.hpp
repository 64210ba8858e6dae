// The normal distribution of a row's missing values, given the values that it has.
//
// With z the standardised row, P its precision matrix, m the missing columns and o the others, z_m has
// mean -inv(P_mm) P_mo z_o and covariance inv(P_mm). A row costs |m| x columns operations, and
// |m|^2 x columns more when it lacks other columns than the incomplete row before it.
#pragma once

#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"

namespace relicglass {

struct Normal {
  const double* means;
  const double* scales;
  const double* precision;  // columns x columns, positive definite
};

// Writes two row-major matrices: `x` with each NaN replaced by its conditional mean, and the
// conditional standard deviations, which are 0 where `x` has a value.
void fill_missing(const Matrix& x, const Normal& normal, double* filled, double* spread, Run& run);

}  // namespace relicglass
