#include "relicglass/ranges.hpp"

#include "tile.hpp"

namespace relicglass {

template <>
Ranges column_ranges<kIsa>(const Matrix& x, Run& run) {
  constexpr std::size_t kTaskRows = 64 * kTileRows;
  const std::size_t tasks = ceil_div(x.rows, kTaskRows);
  Ranges all{std::vector(x.cols, kLargestValue), std::vector(x.cols, -kLargestValue)};
  std::vector<Ranges> found(run.workers(tasks), all);
  run.parallel_for(tasks, [&](std::size_t task, std::size_t worker) {
    Tile tile(x.cols);
    Ranges ranges = found[worker];
    const std::size_t end = std::min(x.rows, (task + 1) * kTaskRows);
    for (std::size_t first = task * kTaskRows; first < end; first += kTileRows) {
      const std::size_t count = std::min(kTileRows, end - first);
      tile.fill(x, first, count);
      if (!tile.is_finite(x.cols, count)) require_finite(x);
      for (std::size_t col = 0; col < x.cols; ++col) {
        Doubles low(ranges.low[col]);
        Doubles high(ranges.high[col]);
        for (std::size_t row = 0; row < count; row += kLanes) {
          const Doubles values = load(tile.column(col) + row);
          low = xsimd::min(low, values);
          high = xsimd::max(high, values);
        }
        ranges.low[col] = xsimd::reduce_min(low);
        ranges.high[col] = xsimd::reduce_max(high);
      }
    }
    found[worker] = ranges;
  });
  for (const Ranges& part : found) {
    for (std::size_t col = 0; col < x.cols; ++col) {
      all.low[col] = std::min(all.low[col], part.low[col]);
      all.high[col] = std::max(all.high[col], part.high[col]);
    }
  }
  return all;
}

}  // namespace relicglass
