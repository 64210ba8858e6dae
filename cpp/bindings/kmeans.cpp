#include "common.hpp"

namespace relicglass::bindings {

void bind_kmeans(py::module_ module) { module.doc() = "The kmeans kernel."; }

}  // namespace relicglass::bindings
