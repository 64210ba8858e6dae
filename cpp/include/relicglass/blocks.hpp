// Work on fixed blocks of rows, so that the thread count cannot change a result.
#pragma once

#include <algorithm>
#include <vector>

#include "relicglass/run.hpp"

namespace relicglass {

inline constexpr std::size_t kBlockRows = 8192;

// Calls `work(first, end)` for each block.
template <class Work>
void for_each_block(std::size_t rows, Run& run, Work&& work) {
  run.parallel_for(ceil_div(rows, kBlockRows), [&](std::size_t block, std::size_t) {
    work(block * kBlockRows, std::min(rows, (block + 1) * kBlockRows));
  });
}

// Adds up, in block order, the `width` numbers that `work(first, end)` returns for each block.
template <class Work>
std::vector<double> sum_blocks(std::size_t rows, std::size_t width, Run& run, Work&& work) {
  constexpr std::size_t kHeldNumbers = std::size_t{1} << 20;
  const std::size_t blocks = ceil_div(rows, kBlockRows);
  const std::size_t wave = std::min(blocks, std::max(run.workers(blocks), kHeldNumbers / width));
  std::vector<decltype(work(0, 0))> parts(wave);
  std::vector<double> total(width);
  for (std::size_t done = 0; done < blocks; done += wave) {
    const std::size_t count = std::min(wave, blocks - done);
    run.parallel_for(count, [&](std::size_t part, std::size_t) {
      const std::size_t first = (done + part) * kBlockRows;
      parts[part] = work(first, std::min(rows, first + kBlockRows));
    });
    for (std::size_t part = 0; part < count; ++part) {
      for (std::size_t index = 0; index < width; ++index) total[index] += parts[part][index];
    }
  }
  return total;
}

}  // namespace relicglass
