// Everything that scoring says of a row once its type's probabilities are known: whether it is like
// the known glass of that type, how weathered it is, and its sub-type. O(rows x cols^2).
//
// Rows of one type are gathered and handled one a lane, so no row's result depends on another.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "relicglass/isa.hpp"
#include "relicglass/linear.hpp"
#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"

namespace relicglass {

// One type's model, solved for the oxides that were measured.
struct TypePlan {
  // For each group of the type, coordinates in which the limit of likeness is the unit sphere.
  // Their weights are a square lower triangle, and their offsets are zero.
  std::vector<LinearMap> groups;
  // Bounds on each column, then on the rest: max(total, least_total) less the columns' sum.
  std::vector<double> low;
  std::vector<double> high;
  double least_total = 0;
  // The log-odds of being weathered, and the unweathered index.
  std::optional<LinearMap> weathering;
  // A weathered row is restored to scale x row + offset. Sub-types score the row closed to 100.
  std::vector<double> scale;
  std::vector<double> offset;
  std::optional<LinearMap> subtypes;
};

// One value a row in each.
struct Assessment {
  std::int32_t* type;
  double* probability;
  double* distance;       // squared, to the nearest group; over 1 is past the limit
  std::int32_t* breach;   // the bound that is broken by most, or -1
  double* weathered;      // NaN without a weathering model
  double* index;          // likewise
  std::int32_t* subtype;  // -1 without sub-types
};

// `probabilities` is rows x types.
template <Isa>
void assess(const Matrix& x, const double* totals, const double* probabilities,
            const std::vector<TypePlan>& plans, const Assessment& out, Run& run);

}  // namespace relicglass
