// The shape of the k-d tree, and the order of clusters that fills it.
//
// The tree is implicit. Its slots are full from the left, and a node of level l covers
// `node_slots(l)` of them with kFan children; the children of level 0 are the leaves.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "clusters.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {
namespace ward_parts {

inline constexpr std::size_t kLeafVectors = 4;
inline constexpr std::size_t kLeafSlots = kLeafVectors * kFloatLanes;
inline constexpr std::size_t kFan = 16;

constexpr std::size_t child_slots(std::size_t level) {
  return kLeafSlots << (level * std::countr_zero(kFan));
}
constexpr std::size_t node_slots(std::size_t level) { return child_slots(level + 1); }

class KdOrder {
 public:
  static void sort(const Clusters& clusters, std::vector<Id>& ids, Run& run) {
    std::vector<Keyed> keyed(ids.size());
    for (std::size_t slot = 0; slot < ids.size(); ++slot) keyed[slot].id = ids[slot];
    const KdOrder order(clusters);
    std::vector<Part> parts{keyed};
    while (parts.front().size() > kSortedAtOnce) {
      std::vector<Part> halves(2 * parts.size());
      run.parallel_for(parts.size(), [&](std::size_t task, std::size_t) {
        std::tie(halves[2 * task], halves[2 * task + 1]) = order.split(parts[task]);
      });
      parts.swap(halves);
    }
    run.parallel_for(parts.size(),
                     [&](std::size_t task, std::size_t) { order.split_to_leaves(parts[task]); });
    for (std::size_t slot = 0; slot < ids.size(); ++slot) ids[slot] = keyed[slot].id;
  }

 private:
  static constexpr std::size_t kSortedAtOnce = 1024;
  static constexpr std::size_t kSampleRows = 64;

  struct Keyed {
    double key;
    Id id;
  };
  using Part = std::span<Keyed>;

  explicit KdOrder(const Clusters& clusters) : clusters_(clusters) {}

  void split_to_leaves(Part part) const {
    if (part.size() <= kLeafSlots) return;
    const auto [left, right] = split(part);
    split_to_leaves(left);
    split_to_leaves(right);
  }

  // Splits near the median, between two children of the smallest node that could hold the part.
  std::pair<Part, Part> split(Part part) const {
    if (part.size() <= kLeafSlots) return {part, {}};
    std::size_t level = 0;
    while (node_slots(level) < part.size()) ++level;
    const std::size_t left = ceil_div(part.size(), 2 * child_slots(level)) * child_slots(level);
    const std::size_t axis = widest_axis(part);
    for (Keyed& item : part) item.key = clusters_.position(item.id)[axis];
    std::nth_element(part.data(), part.data() + left, part.data() + part.size(),
                     [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
    return {part.first(left), part.subspan(left)};
  }

  // By the mean absolute deviation of a sample, which an outlier sways less than the variance.
  std::size_t widest_axis(Part part) const {
    const std::size_t step = ceil_div(part.size(), kSampleRows);
    const auto sampled = static_cast<double>(ceil_div(part.size(), step));
    const std::size_t axes = std::min(clusters_.cols(), kMostAxes);
    std::array<double, kMostAxes> spread{};
    for (std::size_t col = 0; col < axes; col += kLanes) {
      const auto values = [&](std::size_t index) { return load(clusters_.position(part[index].id) + col); };
      const Doubles first = values(0);
      Doubles sum(0);
      for (std::size_t index = 0; index < part.size(); index += step) sum += values(index) - first;
      const Doubles mean = first + sum / sampled;
      Doubles deviation(0);
      for (std::size_t index = 0; index < part.size(); index += step)
        deviation += xsimd::abs(values(index) - mean);
      store(&spread[col], deviation);
    }
    return std::max_element(spread.begin(), spread.begin() + axes) - spread.begin();
  }

  const Clusters& clusters_;
};

}  // namespace ward_parts
}  // namespace RELICGLASS_ISA
}  // namespace relicglass
