#include "relicglass/composition.hpp"

#include <atomic>
#include <bit>
#include <cmath>
#include <numbers>

#include "atanh.hpp"
#include "relicglass/blocks.hpp"
#include "tile.hpp"

namespace relicglass {
namespace {

using Mask = Doubles::batch_bool_type;

// `change(tile, row)` turns one vector of rows into its first `width` columns, and says which were proper.
template <class Change>
bool map_rows(const Matrix& x, std::size_t width, double* target, Run& run, Change&& change) {
  std::atomic<bool> all_proper{true};
  for_each_block(x.rows, run, [&](std::size_t first, std::size_t end) {
    Mask proper(true);
    for_each_tile(x, first, end, [&](Tile& tile, std::size_t start, std::size_t count) {
      for (std::size_t row = 0; row < count; row += kLanes) proper = proper && change(tile, row);
      tile.write_rows(width, count, target + start * width);
    });
    if (!xsimd::all(proper)) all_proper = false;
  });
  return all_proper;
}

// For 0 < x <= kLargestValue, to a few units in the last place, in half the time of the general function.
// With x = 2^e m and s = (m - 1) / (m + 1), ln x = e ln 2 + 2 atanh s.
Doubles log_of_positive(Doubles x) {
  using Bits = xsimd::batch<std::uint64_t, Arch>;
  constexpr auto kRootHalf = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  // The factor makes a subnormal number normal, and the offset centres m on 1.
  const Bits bits = xsimd::bitwise_cast<std::uint64_t>(x * 0x1p64) + (kOne - kRootHalf);
  const Doubles e = xsimd::bitwise_cast<double>((bits >> 52) | Bits(0x433ULL << 52)) - (0x1p52 + 1023 + 64);
  const Doubles m = xsimd::bitwise_cast<double>((bits & Bits((1ULL << 52) - 1)) + kRootHalf);
  const Doubles s = (m - 1.0) / (m + 1.0);
  return xsimd::fma(e, Doubles(std::numbers::ln2), xsimd::fma(Doubles(2.0), s, atanh_tail(s)));
}

Mask take_logs(Tile& tile, std::size_t cols, std::size_t row) {
  Mask proper(true);
  for (std::size_t col = 0; col < cols; ++col) {
    const Doubles part = load(tile.column(col) + row);
    proper = proper && part > 0.0 && part <= kLargestValue;
    store(tile.column(col) + row, log_of_positive(part));
  }
  return proper;
}

}  // namespace

template <>
bool close_rows<kIsa>(const Matrix& x, double total, double* closed, Run& run) {
  const std::size_t cols = x.cols;
  return map_rows(x, cols, closed, run, [=](Tile& tile, std::size_t row) {
    Mask proper(true);
    Doubles sum(0.0);
    for (std::size_t col = 0; col < cols; ++col) {
      const Doubles part = load(tile.column(col) + row);
      proper = proper && part >= 0.0 && part <= kLargestValue;
      sum += xsimd::select(xsimd::isnan(part), Doubles(0.0), part);
    }
    const Doubles factor = total / xsimd::select(sum > 0.0, sum, Doubles(total));
    for (std::size_t col = 0; col < cols; ++col) {
      store(tile.column(col) + row, load(tile.column(col) + row) * factor);
    }
    return proper && sum > 0.0;
  });
}

template <>
bool log_ratios<kIsa>(const Matrix& x, LogRatio kind, std::size_t reference, double* ratios, Run& run) {
  const std::size_t cols = x.cols;
  const std::size_t width = kind == LogRatio::centred ? cols : cols - 1;
  std::vector<double> shares(cols + 1);
  std::vector<double> norms(cols);
  for (std::size_t count = 1; count <= cols; ++count) {
    shares[count] = 1 / static_cast<double>(count);
    norms[count - 1] = std::sqrt(static_cast<double>(count - 1) * shares[count]);
  }
  return map_rows(x, width, ratios, run, [&](Tile& tile, std::size_t row) {
    const Mask proper = take_logs(tile, cols, row);
    const auto log_of = [&](std::size_t col) { return load(tile.column(col) + row); };
    Doubles sum(0.0);
    if (kind == LogRatio::isometric) {
      for (std::size_t col = 0; col < width; ++col) {
        sum += log_of(col);
        store(tile.column(col) + row, (sum * shares[col + 1] - log_of(col + 1)) * norms[col + 1]);
      }
    } else if (kind == LogRatio::additive) {
      const Doubles divisor = log_of(reference);
      for (std::size_t col = 0; col < width; ++col) {
        store(tile.column(col) + row, log_of(col < reference ? col : col + 1) - divisor);
      }
    } else {
      for (std::size_t col = 0; col < cols; ++col) sum += log_of(col);
      const Doubles mean = sum * shares[cols];
      for (std::size_t col = 0; col < cols; ++col) store(tile.column(col) + row, log_of(col) - mean);
    }
    return proper;
  });
}

}  // namespace relicglass
