#include "common.hpp"

namespace relicglass::bindings {

void bind_silhouette(py::module_ module) { module.doc() = "The silhouette kernel."; }

}  // namespace relicglass::bindings
