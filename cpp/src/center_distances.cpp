#include "relicglass/blocks.hpp"
#include "relicglass/kmeans.hpp"
#include "tile.hpp"

namespace relicglass {
namespace {

void measure(const Tile& rows, std::size_t count, std::span<const double> center, double* distances) {
  for (std::size_t row = 0; row < count; row += kStepRows) {
    std::array<Doubles, kStepVectors> squares;
    squares.fill(Doubles(0.0));
    for (std::size_t col = 0; col < center.size(); ++col) {
      for (std::size_t v = 0; v < kStepVectors; ++v) {
        const Doubles gap = load(rows.column(col) + row + v * kLanes) - center[col];
        squares[v] = xsimd::fma(gap, gap, squares[v]);
      }
    }
    for (std::size_t v = 0; v < kStepVectors; ++v)
      store(distances + row + v * kLanes, xsimd::sqrt(squares[v]));
  }
}

}  // namespace

template <>
void center_distances<kIsa>(const Matrix& x, std::span<const double> centers, double* distances, Run& run) {
  const std::size_t clusters = centers.size() / x.cols;
  for_each_block(x.rows, run, [&](std::size_t first, std::size_t end) {
    Tile found(clusters);
    for_each_tile(x, first, end, [&](const Tile& tile, std::size_t row, std::size_t count) {
      if (!tile.is_finite(x.cols, count)) require_finite(x);
      for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
        measure(tile, count, centers.subspan(cluster * x.cols, x.cols), found.column(cluster));
      }
      found.write_rows(clusters, count, distances + row * clusters);
    });
  });
}

}  // namespace relicglass
