#include "common.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace relicglass::bindings;
  bind_runtime(module.def_submodule("runtime"));
  bind_labels(module.def_submodule("labels"));
  bind_cells(module.def_submodule("cells"));
  bind_split(module.def_submodule("split"));
  bind_composition(module.def_submodule("composition"));
  bind_linear(module.def_submodule("linear"));
  bind_fisher(module.def_submodule("fisher"));
  bind_entropy(module.def_submodule("entropy"));
  bind_learners(module.def_submodule("learners"));
  bind_assess(module.def_submodule("assess"));
  bind_sequence(module.def_submodule("sequence"));
  bind_ward(module.def_submodule("ward"));
  bind_silhouette(module.def_submodule("silhouette"));
  bind_kmeans(module.def_submodule("kmeans"));
}
