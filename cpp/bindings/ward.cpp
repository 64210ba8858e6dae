#include "common.hpp"

namespace relicglass::bindings {

void bind_ward(py::module_ module) { module.doc() = "The ward kernel."; }

}  // namespace relicglass::bindings
