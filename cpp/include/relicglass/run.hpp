// One call of a kernel: its threads, its progress reports and its chance to be interrupted.
//
// The threads come from one pool of standard threads, which is rebuilt after `fork` and serves
// several callers at once. Tasks go to whichever thread is free, so a kernel gets the same bits on
// any thread count by cutting its work into fixed blocks and combining them in block order.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>

namespace relicglass {

// The processors that this process may use, capped by OMP_NUM_THREADS.
std::size_t default_threads();

class Run {
 public:
  // Receives the share of the work that is done. It throws to stop the kernel.
  using Poll = std::function<void(double)>;
  using Task = std::function<void(std::size_t task, std::size_t worker)>;

  // Zero threads means `default_threads()`.
  explicit Run(std::size_t threads = 0, Poll poll = {});

  // The most workers that `parallel_for` uses for so many tasks: the size for per-worker scratch.
  std::size_t workers(std::size_t tasks);

  // Runs tasks 0 to `tasks` - 1, which start in that order. A single task stays on the calling
  // thread, which is worker 0. Keep tasks under a tenth of a second: Ctrl-C is seen between them.
  void parallel_for(std::size_t tasks, const Task& task);

  // Any thread may record progress.
  void set_progress(double share) { progress_.store(share, std::memory_order_relaxed); }

  // For long serial loops, on the calling thread only. It polls at most every 50 ms.
  void checkpoint();

 private:
  std::size_t threads_;
  Poll poll_;
  std::atomic<double> progress_{0};
  std::chrono::steady_clock::time_point next_poll_;
};

constexpr std::size_t ceil_div(std::size_t count, std::size_t size) { return (count + size - 1) / size; }
constexpr std::size_t round_up(std::size_t count, std::size_t size) { return ceil_div(count, size) * size; }

}  // namespace relicglass
