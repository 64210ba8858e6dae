// Each cluster's weight, and its rows' first and second moments about its centre, updated from the rows
// that move. Moments about the centre lose nothing to an offset, and give the inertia without a pass.
#pragma once

#include "assignment.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

class ClusterSums {
 public:
  // It keeps the references, and must be told of every change to the assignment and the centres.
  ClusterSums(const Dataset& data, const Assignment& assignment, const std::vector<double>& centers, Run& run)
      : data_(data),
        assignment_(assignment),
        centers_(centers),
        run_(run),
        cols_(data.x.cols),
        width_(round_up(cols_ + 2, kLanes)),
        clusters_(centers.size() / cols_),
        sums_(clusters_ * width_),
        peaks_(clusters_) {
    recount(std::vector<char>(clusters_, 1));
  }

  // Returns the number of moves.
  std::size_t apply(const std::vector<std::vector<Move>>& moves) {
    std::vector<std::size_t> starts{0};
    std::size_t total = 0;
    std::size_t gathered = 0;
    for (const std::vector<Move>& list : moves) total += list.size();
    if (total == 0) return 0;
    const std::size_t task_moves = std::max({std::size_t{512}, 8 * clusters_, total / kMostTasks});
    for (std::size_t list = 0; list < moves.size(); ++list) {
      gathered += moves[list].size();
      if (gathered < task_moves && list + 1 < moves.size()) continue;
      starts.push_back(list + 1);
      gathered = 0;
    }
    add_parts(starts.size() - 1, [&](std::size_t task, RowReader& reader, double* part) {
      std::vector<Move> own;
      for (std::size_t list = starts[task]; list < starts[task + 1]; ++list) {
        own.insert(own.end(), moves[list].begin(), moves[list].end());
      }
      for (std::size_t index = 0; index < own.size(); ++index) {
        if (index + kMovesAhead < own.size()) reader.prefetch(own[index + kMovesAhead].row);
        const double* values = reader(own[index].row);
        const double weight = data_.weight(own[index].row);
        add_row(values, -weight, own[index].from, part);
        add_row(values, weight, own[index].to, part);
      }
    });
    recount_worn();
    return total;
  }

  // Call it before the centres become `targets`.
  void recenter(const std::vector<double>& targets) {
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
      double* sums = &sums_[cluster * width_];
      if (weight(cluster) == 0) continue;
      for (std::size_t col = 0; col < cols_; ++col) {
        const std::size_t index = cluster * cols_ + col;
        const double step = (targets[index] - centers_[index]) * data_.frame.scale;
        const double after = sums[col] - weight(cluster) * step;
        sums[cols_ + 1] -= step * (sums[col] + after);
        sums[col] = after;
      }
    }
  }

  // Rounding errors are relative to the most that a sum has held. So a cluster whose weight or scatter
  // has collapsed, say because an outlier left it, is summed afresh. Returns whether any was.
  bool recount_worn() {
    constexpr double kCollapse = 0x1p-10;
    std::vector<char> worn(clusters_);
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
      Peak& peak = peaks_[cluster];
      peak = {std::max(peak.weight, weight(cluster)), std::max(peak.scatter, scatter(cluster))};
      const bool is_sound =
          weight(cluster) >= kCollapse * peak.weight && scatter(cluster) >= kCollapse * peak.scatter;
      worn[cluster] = static_cast<char>(!is_sound);
    }
    if (std::find(worn.begin(), worn.end(), 1) == worn.end()) return false;
    recount(worn);
    return true;
  }

  // The weighted sum of the rows' offsets from the centre.
  const double* offsets(std::size_t cluster) const { return &sums_[cluster * width_]; }
  double weight(std::size_t cluster) const { return offsets(cluster)[cols_]; }
  double scatter(std::size_t cluster) const { return offsets(cluster)[cols_ + 1]; }

 private:
  static constexpr std::size_t kMostTasks = 64;
  static constexpr std::size_t kMovesAhead = 12;

  struct Peak {
    double weight = 0;
    double scatter = 0;
  };

  [[gnu::always_inline]] void add_row(const double* values, double weight, std::size_t cluster,
                                      double* part) const {
    const std::size_t cols = cols_;
    const double scale = data_.frame.scale;
    const double* center = &centers_[cluster * cols];
    double* sums = part + cluster * width_;
    Doubles squares(0.0);
    std::size_t col = 0;
    for (; col + kLanes <= cols; col += kLanes) {
      const Doubles step = (load(values + col) - load(center + col)) * scale;
      store(sums + col, xsimd::fma(step, Doubles(weight), load(sums + col)));
      squares = xsimd::fma(step, step, squares);
    }
    double squared = xsimd::reduce_add(squares);
    for (; col < cols; ++col) {
      const double step = (values[col] - center[col]) * scale;
      sums[col] += step * weight;
      squared += step * step;
    }
    sums[cols] += weight;
    sums[cols + 1] += squared * weight;
  }

  void recount(const std::vector<char>& chosen) {
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
      if (chosen[cluster] != 0) std::fill_n(&sums_[cluster * width_], width_, 0.0);
    }
    const std::size_t rows = data_.x.rows;
    const std::size_t task_rows = std::max({std::size_t{8192}, 32 * clusters_, ceil_div(rows, kMostTasks)});
    add_parts(ceil_div(rows, task_rows), [&](std::size_t task, RowReader& reader, double* part) {
      const std::size_t end = std::min(rows, (task + 1) * task_rows);
      for (std::size_t row = task * task_rows; row < end; ++row) {
        const std::int32_t cluster = assignment_.label(row);
        if (chosen[cluster] == 0) continue;
        if (data_.x.rows_are_contiguous) reader.prefetch(std::min(row + 32, rows - 1));
        add_row(reader(row), data_.weight(row), cluster, part);
      }
    });
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
      if (chosen[cluster] != 0) peaks_[cluster] = {weight(cluster), scatter(cluster)};
    }
  }

  // Each task sums into its own part, and the parts are added in order.
  template <class Work>
  void add_parts(std::size_t tasks, Work&& work) {
    const std::size_t size = round_up(sums_.size(), kCacheLine) + kCacheLine;
    Buffer<double> parts(tasks * size);
    run_.parallel_for(tasks, [&](std::size_t task, std::size_t) {
      RowReader reader(data_.x);
      std::fill_n(&parts[task * size], sums_.size(), 0.0);
      work(task, reader, &parts[task * size]);
    });
    for (std::size_t task = 0; task < tasks; ++task) {
      for (std::size_t index = 0; index < sums_.size(); ++index) sums_[index] += parts[task * size + index];
    }
  }

  const Dataset& data_;
  const Assignment& assignment_;
  const std::vector<double>& centers_;
  Run& run_;
  std::size_t cols_;
  std::size_t width_;
  std::size_t clusters_;
  std::vector<double> sums_;  // for each cluster: offsets, weight, scatter
  std::vector<Peak> peaks_;
};

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
