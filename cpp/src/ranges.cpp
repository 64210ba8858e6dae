#include "relicglass/ranges.hpp"

#include <mutex>

#include "project.hpp"
#include "relicglass/blocks.hpp"

namespace relicglass {

template <>
Ranges column_ranges<kIsa>(const Matrix& x, Run& run, const LinearMap* map) {
  const std::size_t cols = map == nullptr ? x.cols : map->functions();
  Ranges all{std::vector(cols, kLargestValue), std::vector(cols, -kLargestValue)};
  std::mutex all_mutex;
  for_each_block(x.rows, run, [&](std::size_t first, std::size_t end) {
    AlignedVector<double> lows(cols * kLanes, kLargestValue);
    AlignedVector<double> highs(cols * kLanes, -kLargestValue);
    Doubles sum(0.0);  // keeps the NaN that min and max may drop
    for_each_projected_tile(x, map, first, end, [&](const Tile& tile, std::size_t, std::size_t count) {
      for (std::size_t col = 0; col < cols; ++col) {
        Doubles low = load(&lows[col * kLanes]);
        Doubles high = load(&highs[col * kLanes]);
        Doubles column_sum(0.0);
        for (std::size_t row = 0; row < count; row += 2 * kLanes) {
          const Doubles one = load(tile.column(col) + row);
          const Doubles other = load(tile.column(col) + row + kLanes);
          low = xsimd::min(low, xsimd::min(one, other));
          high = xsimd::max(high, xsimd::max(one, other));
          column_sum += one + other;
        }
        store(&lows[col * kLanes], low);
        store(&highs[col * kLanes], high);
        sum += column_sum;
      }
    });
    if (xsimd::any(xsimd::isnan(sum))) require_finite(x);
    const std::lock_guard lock(all_mutex);
    for (std::size_t index = 0; index < cols * kLanes; ++index) {
      if (lows[index] < -kLargestValue || highs[index] > kLargestValue) require_finite(x);
      // Adding zero turns -0 into 0, whichever block comes first.
      all.low[index / kLanes] = std::min(all.low[index / kLanes], lows[index] + 0.0);
      all.high[index / kLanes] = std::max(all.high[index / kLanes], highs[index] + 0.0);
    }
  });
  return all;
}

}  // namespace relicglass
