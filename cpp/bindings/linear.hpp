#pragma once

#include "common.hpp"
#include "relicglass/linear.hpp"

namespace relicglass::bindings {

// To and from the fields of `numerics.linear.LinearMap`.
LinearMap to_linear_map(py::handle fields, std::size_t cols);
py::tuple to_fields(const LinearMap& map);

}  // namespace relicglass::bindings
