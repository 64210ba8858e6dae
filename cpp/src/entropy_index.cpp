#include <numeric>

#include "relicglass/eigen.hpp"
#include "relicglass/entropy.hpp"
#include "relicglass/error.hpp"
#include "relicglass/moments.hpp"
#include "relicglass/ranges.hpp"
#include "vector.hpp"

namespace relicglass {
namespace {

struct Spread {
  std::vector<double> mean;
  std::vector<double> covariance;
  std::vector<double> upward;  // from the mean of the unmarked rows to that of the marked ones
};

Spread spread_of(const Matrix& x, const std::int32_t* orient, Run& run) {
  const std::size_t cols = x.cols;
  const auto rows = static_cast<double>(x.rows);
  Moments moments = class_moments<kIsa>(x, orient, orient == nullptr ? 1 : 2, true, run);
  Spread spread{moments.means, std::move(moments.scatters), std::vector<double>(cols)};
  spread.mean.resize(cols);
  if (orient != nullptr) {
    if (moments.counts[0] == 0 || moments.counts[1] == 0) {
      throw InputError("orient must be true for some rows and false for others");
    }
    for (std::size_t col = 0; col < cols; ++col)
      spread.upward[col] = moments.means[cols + col] - moments.means[col];
    const double share = moments.counts[1] / rows;
    add_scaled(spread.mean.data(), share, spread.upward.data(), cols);
    for (std::size_t col = 0; col < cols; ++col) {
      add_scaled(&spread.covariance[col * cols], moments.counts[0] * share * spread.upward[col],
                 spread.upward.data(), cols);
    }
  }
  for (double& value : spread.covariance) value /= rows;
  return spread;
}

}  // namespace

template <>
EntropyIndex entropy_index<kIsa>(const Matrix& x, double variance, const std::int32_t* orient, Run& run) {
  const std::size_t cols = x.cols;
  Spread spread = spread_of(x, orient, run);
  PrincipalAxes axes = principal_axes(std::move(spread.covariance), cols, 0, run);
  if (axes.values.empty()) throw InputError("every column is constant, so there is no component to weigh");

  EntropyIndex result;
  const double total = std::accumulate(axes.values.begin(), axes.values.end(), 0.0);
  double held = 0;
  for (std::size_t axis = 0; axis < axes.values.size() && (axis == 0 || held < variance - 1e-12); ++axis) {
    held += result.variance_shares.emplace_back(axes.values[axis] / total);
  }
  const std::size_t kept = result.variance_shares.size();
  result.loadings = std::move(axes.vectors);
  result.loadings.resize(kept * cols);

  LinearMap components{spread.mean, std::vector<double>(kept * cols), std::vector<double>(kept)};
  for (std::size_t component = 0; component < kept; ++component) {
    double* loading = &result.loadings[component * cols];
    double* weights = &components.weights[component * cols];
    fix_sign(loading, cols);
    for (std::size_t col = 0; col < cols; ++col) weights[col] = loading[col] * axes.scales[col];
    if (dot(weights, spread.upward.data(), cols) >= 0) continue;
    for (double* values : {loading, weights}) std::transform(values, values + cols, values, std::negate<>());
  }

  const Ranges ranges = column_ranges<kIsa>(x, run, &components);
  for (std::size_t component = 0; component < kept; ++component) {
    const double range = ranges.high[component] - ranges.low[component];
    components.offsets[component] = -ranges.low[component] / range;
    for (std::size_t col = 0; col < cols; ++col) components.weights[component * cols + col] /= range;
  }
  result.weights = entropy_weights<kIsa>(x, run, &components);

  const double offset = 100 * dot(result.weights.data(), components.offsets.data(), kept);
  result.index = {std::move(spread.mean), std::vector<double>(cols), {offset}};
  for (std::size_t component = 0; component < kept; ++component) {
    add_scaled(result.index.weights.data(), 100 * result.weights[component],
               &components.weights[component * cols], cols);
  }
  return result;
}

}  // namespace relicglass
