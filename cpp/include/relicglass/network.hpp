// The outputs of a network with one hidden layer, s(V s(W x + a) + b), where s is the logistic function.
//
// A row costs hidden x (columns + outputs) multiply-adds, made in a fixed order: unlike a matrix
// product's, its result does not depend on the other rows.
#pragma once

#include <cstddef>

#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"

namespace relicglass {

struct Layer {
  const double* weights;  // (inputs + 1) x `units`, row-major; the last row holds the biases
  std::size_t units;
};

// With `roots`, the inputs are the square roots of the values, and of 0 for a negative one.
void feed_forward(const Matrix& x, bool roots, const Layer& hidden, const Layer& output, double* results,
                  Run& run);

}  // namespace relicglass
