#include "relicglass/cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "cell_text.hpp"

namespace relicglass::cells {
namespace {

static_assert(std::endian::native == std::endian::little);

// Arrow's string view: up to 12 bytes in place, padded with zeros, or else where to find them.
struct View {
  std::uint32_t length;
  std::uint32_t prefix;
  std::uint32_t buffer;
  std::uint32_t offset;

  bool operator==(const View&) const = default;
};
constexpr std::uint32_t longest_in_place = 12;

const char* bytes_in_place(const View& view) { return reinterpret_cast<const char*>(&view) + 4; }

constexpr std::uint64_t each_byte(std::uint64_t byte) { return byte * 0x0101010101010101; }

// Cells are first all read as if they were plain numbers, and the rest are then put right. That keeps
// the first loop free of branches, which blanks and words scattered among numbers would mispredict.
constexpr std::size_t tile_rows = 256;

struct ShortNumber {
  double value;
  bool valid;
  bool three_decimals;
};

// Reads digits with at most one decimal mark from the first `length` (0 to 8) bytes of `word`.
ShortNumber short_number(std::uint64_t word, unsigned length) {
  static constexpr std::array<double, 9> divisors{1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1, 1};
  // Digits become their values, right-aligned behind leading zeros.
  word = (word ^ each_byte('0')) << ((64 - 8 * length) & 63);
  // A point and a comma differ in one bit. The lowest flag of this test for zero bytes is exact.
  const std::uint64_t marks = (word | each_byte(2)) ^ each_byte('.' ^ '0');
  const std::uint64_t flags = (marks - each_byte(1)) & ~marks & each_byte(0x80);
  const unsigned position = std::countr_zero(flags) / 8;
  const std::uint64_t through_mark = (flags ^ (flags - 1)) & -static_cast<std::uint64_t>(flags != 0);
  word = (word & ~through_mark) | ((word << 8) & through_mark);
  const bool digits_only = ((word | (word + each_byte(0x76))) & each_byte(0x80)) == 0;
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  const auto whole = static_cast<std::int32_t>(word * 10000 + (word >> 32));
  const bool has_digit = length > static_cast<unsigned>(flags != 0);
  return {whole / divisors[position], static_cast<bool>(digits_only & has_digit), position == 4};
}

double choose(bool condition, double when_true, double when_false) {
  const auto mask = -static_cast<std::uint64_t>(condition);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(when_true) & mask) |
                               (std::bit_cast<std::uint64_t>(when_false) & ~mask));
}

bool is_present(const Chunk& chunk, std::size_t index) {
  return chunk.validity == nullptr || ((chunk.validity[index / 8] >> (index % 8)) & 1) != 0;
}

class ColumnReader {
 public:
  ColumnReader(const Vocabulary& vocabulary, const Rules& rules, Output output)
      : vocabulary_(vocabulary), rules_(rules), output_(output) {}

  // Reads `count` cells of `chunk`, from `first`, into the output from `row`.
  void read_tile(const Chunk& chunk, std::size_t first, std::size_t count, std::size_t row) {
    const std::size_t odd_count =
        chunk.text ? read_short_numbers(chunk, first, count, row) : read_doubles(chunk, first, count, row);
    if (rules_.row_per_percent != nullptr || (rules_.per_percent != 1 && rules_.per_percent != 0)) {
      for (std::size_t i = row; i < row + count; ++i) output_.values[i] /= unit_of(i);
    }
    if (output_.limits != nullptr) std::fill_n(output_.limits + row, count, no_number);
    for (std::size_t i = 0; i < odd_count; ++i) {
      const std::size_t index = first + odd_[i];
      store(chunk.text ? parse(chunk, index) : from_double(chunk, index), row + odd_[i]);
    }
  }

 private:
  // These two return how many cells they have listed in `odd_`.
  std::size_t read_short_numbers(const Chunk& chunk, std::size_t first, std::size_t count, std::size_t row) {
    const Chunk source = chunk;
    const View* views = static_cast<const View*>(source.cells) + first;
    double* values = output_.values + row;
    std::uint8_t* kinds = output_.kinds + row;
    const double blank_value = rules_.blank_value;
    const bool may_be_thousands = rules_.mark != DecimalMark::either;
    std::size_t odd_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t length =
          views[i].length & -static_cast<std::uint32_t>(is_present(source, first + i));
      std::uint64_t word = 0;
      std::memcpy(&word, bytes_in_place(views[i]), sizeof word);
      const ShortNumber read = short_number(word, length);
      const bool empty = length == 0;
      values[i] = choose(empty, blank_value, read.value);
      kinds[i] = number + static_cast<int>(empty) * (blank - number);
      odd_[odd_count] = static_cast<std::uint16_t>(i);
      const bool plain = read.valid & (length <= 8) & !(may_be_thousands & read.three_decimals);
      odd_count += !(empty | plain);
    }
    return odd_count;
  }

  std::size_t read_doubles(const Chunk& chunk, std::size_t first, std::size_t count, std::size_t row) {
    const Chunk source = chunk;
    const double* numbers = static_cast<const double*>(source.cells) + first;
    double* values = output_.values + row;
    std::uint8_t* kinds = output_.kinds + row;
    const double blank_value = rules_.blank_value;
    constexpr auto infinity_bits = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
    std::size_t odd_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double value = numbers[i];
      const bool empty = !is_present(source, first + i) | std::isnan(value);
      values[i] = choose(empty, blank_value, value);
      kinds[i] = number + static_cast<int>(empty) * (blank - number);
      odd_[odd_count] = static_cast<std::uint16_t>(i);
      // As whole numbers, negative values lie above infinity.
      odd_count += !empty & (std::bit_cast<std::uint64_t>(value) >= infinity_bits);
    }
    return odd_count;
  }

  static Cell from_double(const Chunk& chunk, std::size_t index) {
    const double value = static_cast<const double*>(chunk.cells)[index];
    return std::isfinite(value) ? Cell{number, value} : Cell{};
  }

  Cell parse(const Chunk& chunk, std::size_t index) {
    const View& view = static_cast<const View*>(chunk.cells)[index];
    if (view.length > longest_in_place) {
      const char* text = static_cast<const char*>(chunk.long_texts[view.buffer]) + view.offset;
      return parse_cell({text, view.length}, vocabulary_, rules_.mark);
    }
    // A column repeats the same few words and limits.
    auto& [known, cell] = memo_[((view.prefix + 31 * view.buffer) * 0x9e3779b1U) >> 26];
    if (known != view) {
      known = view;
      cell = parse_cell({bytes_in_place(view), view.length}, vocabulary_, rules_.mark);
    }
    return cell;
  }

  double unit_of(std::size_t row) const {
    return rules_.row_per_percent != nullptr ? rules_.row_per_percent[row] : rules_.per_percent;
  }

  void store(Cell cell, std::size_t row) const {
    const bool keeps_negatives = std::isinf(rules_.lowest);
    if (cell.kind == number && cell.number < 0 && !keeps_negatives) {
      cell = {cell.number < rules_.lowest ? negative : not_detected};
    }
    const bool own_unit = cell.per_percent != 0 && rules_.per_percent != 0;
    const double unit = own_unit ? cell.per_percent : unit_of(row);
    // Adding zero turns -0 into 0.
    const double amount = (unit == 0 || unit == 1 ? cell.number : cell.number / unit) + 0.0;
    output_.kinds[row] = cell.kind;
    if (cell.kind == not_detected) {
      output_.values[row] = 0;
      if (output_.limits != nullptr) output_.limits[row] = amount;
    } else {
      output_.values[row] = cell.kind == blank ? rules_.blank_value : amount;
    }
  }

  const Vocabulary& vocabulary_;
  Rules rules_;
  Output output_;
  std::array<std::uint16_t, tile_rows> odd_{};
  std::array<std::pair<View, Cell>, 64> memo_{};
};

}  // namespace

void read_column(const std::vector<Chunk>& chunks, const Vocabulary& vocabulary, const Rules& rules,
                 Output output) {
  ColumnReader reader(vocabulary, rules, output);
  std::size_t row = 0;
  for (const Chunk& chunk : chunks) {
    for (std::size_t done = 0; done < chunk.rows; done += tile_rows) {
      reader.read_tile(chunk, chunk.offset + done, std::min(tile_rows, chunk.rows - done), row + done);
    }
    row += chunk.rows;
  }
}

}  // namespace relicglass::cells
