#include "relicglass/network.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "relicglass/blocks.hpp"

namespace relicglass {
namespace {

// So many rows are held by column, so that the compiler can give each a vector lane.
constexpr std::size_t kAbreast = 16;
using Lanes = std::array<double, kAbreast>;

void apply(const Layer& layer, const std::vector<Lanes>& inputs, std::vector<Lanes>& outputs) {
  for (std::size_t unit = 0; unit < layer.units; ++unit) {
    Lanes sums;
    sums.fill(layer.weights[inputs.size() * layer.units + unit]);
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      const double weight = layer.weights[input * layer.units + unit];
      for (std::size_t lane = 0; lane < kAbreast; ++lane) sums[lane] += weight * inputs[input][lane];
    }
    // The limit keeps every output above 0, so that callers can divide by their sum.
    for (std::size_t lane = 0; lane < kAbreast; ++lane) {
      outputs[unit][lane] = 1 / (1 + std::exp(std::min(300.0, -sums[lane])));
    }
  }
}

}  // namespace

void feed_forward(const Matrix& x, bool roots, const Layer& hidden, const Layer& output, double* results,
                  Run& run) {
  for_each_block(x.rows, run, [&](std::size_t begin, std::size_t end) {
    std::vector<Lanes> inputs(x.cols), activations(hidden.units), outputs(output.units);
    for (std::size_t first = begin; first < end; first += kAbreast) {
      const std::size_t count = std::min(kAbreast, end - first);
      for (std::size_t col = 0; col < x.cols; ++col) {
        for (std::size_t lane = 0; lane < count; ++lane) inputs[col][lane] = x.at(first + lane, col);
        if (!roots) continue;
        for (double& value : inputs[col]) value = std::sqrt(std::max(value, 0.0));
      }
      apply(hidden, inputs, activations);
      apply(output, activations, outputs);
      for (std::size_t lane = 0; lane < count; ++lane) {
        for (std::size_t unit = 0; unit < output.units; ++unit) {
          results[(first + lane) * output.units + unit] = outputs[unit][lane];
        }
      }
    }
  });
}

}  // namespace relicglass
