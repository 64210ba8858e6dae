#include "relicglass/labels.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

namespace relicglass {
namespace {

constexpr std::size_t kTaskRows = 1 << 17;

// Open addressing. The table stays nearly empty while labels are few, so a look-up rarely branches.
template <class Key>
class Numbering {
 public:
  std::int32_t code(Key key, std::size_t row) {
    const Slot* slot = find(key);
    return slot->code >= 0 ? slot->code : add(key, row);
  }

  std::vector<std::int64_t> first_rows;

 private:
  struct Slot {
    Key key{};
    std::int32_t code = -1;
  };

  Slot* find(Key key) {
    std::size_t index = (std::hash<Key>{}(key) * 0x9E3779B97F4A7C15ULL) >> shift_;
    while (slots_[index].code >= 0 && slots_[index].key != key) index = (index + 1) & (slots_.size() - 1);
    return &slots_[index];
  }

  [[gnu::noinline]] std::int32_t add(Key key, std::size_t row) {
    if (4 * first_rows.size() >= slots_.size()) {
      std::vector<Slot> old(2 * slots_.size());
      old.swap(slots_);
      --shift_;
      for (const Slot& slot : old) {
        if (slot.code >= 0) *find(slot.key) = slot;
      }
    }
    const auto next = static_cast<std::int32_t>(first_rows.size());
    *find(key) = {key, next};
    first_rows.push_back(static_cast<std::int64_t>(row));
    return next;
  }

  std::vector<Slot> slots_{256};
  int shift_ = 56;
};

template <class KeyOf>
std::vector<std::int64_t> number(KeyOf key_of, std::size_t rows, std::int32_t* codes) {
  Numbering<decltype(key_of(0))> numbering;
  for (std::size_t row = 0; row < rows; ++row) codes[row] = numbering.code(key_of(row), row);
  return std::move(numbering.first_rows);
}

template <class Word>
std::vector<std::int64_t> number_words(const char* labels, std::size_t rows, std::int32_t* codes) {
  const auto word_at = [labels](std::size_t row) {
    Word word;
    std::memcpy(&word, labels + row * sizeof word, sizeof word);
    return std::uint64_t{word};
  };
  return number(word_at, rows, codes);
}

}  // namespace

std::vector<std::int64_t> number_labels(const char* labels, std::size_t rows, std::size_t width,
                                        std::int32_t* codes) {
  if (width == 1) return number_words<std::uint8_t>(labels, rows, codes);
  if (width == 4) return number_words<std::uint32_t>(labels, rows, codes);
  if (width == 8) return number_words<std::uint64_t>(labels, rows, codes);
  return number([=](std::size_t row) { return std::string_view(labels + row * width, width); }, rows, codes);
}

void renumber(std::int32_t* codes, std::size_t rows, const std::int32_t* new_codes, Run& run) {
  run.parallel_for(ceil_div(rows, kTaskRows), [=](std::size_t task, std::size_t) {
    const std::size_t end = std::min(rows, (task + 1) * kTaskRows);
    for (std::size_t row = task * kTaskRows; row < end; ++row) codes[row] = new_codes[codes[row]];
  });
}

}  // namespace relicglass
