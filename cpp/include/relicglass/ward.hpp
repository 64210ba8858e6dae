// Ward's hierarchical clustering, exact, in memory that grows as rows x columns.
//
// Merging clusters A and B costs |A||B| / (|A| + |B|) * |centroid(A) - centroid(B)|^2, the rise in
// the sum of squares, and has the height sqrt(2 * cost) (Ward 1963). A merge never brings a cluster
// nearer to a third than the nearer of its parts was. So any two clusters that are each other's
// cheapest partner may merge at once, and the tree is that of always taking the cheapest merge
// (Murtagh 1983).
//
// Time grows a little faster than the rows where a k-d tree prunes, and as rows^2 x columns where
// it cannot. The result has the same bits on any number of threads.
#pragma once

#include "relicglass/isa.hpp"
#include "relicglass/matrix.hpp"
#include "relicglass/run.hpp"

namespace relicglass {

// Writes SciPy's linkage matrix: x.rows - 1 rows of two nodes, a height and a size.
template <Isa>
void ward(const Matrix& x, double* linkage, Run& run);

}  // namespace relicglass
