// Nothing here branches on a cell: with blanks scattered among numbers, any branch would be a guess.
#include "relicglass/cells.hpp"
#include "vector.hpp"

namespace relicglass::cells {
namespace {

using Word = std::uint64_t;
using Words = xsimd::batch<Word, Arch>;

constexpr Word each_byte(Word byte) { return byte * 0x0101010101010101; }
constexpr Word bits_of(double value) { return __builtin_bit_cast(Word, value); }

// Bit i says whether cell `first + i` is not null.
Word presence(const Chunk& chunk, std::size_t first, std::size_t count) {
  if (chunk.validity == nullptr) return ~Word{0};
  Word bits = chunk.validity[first / 8] >> (first % 8);
  for (std::size_t byte = first / 8 + 1; 8 * byte < first + count; ++byte) {
    bits |= Word{chunk.validity[byte]} << (8 * byte - first);
  }
  return bits;
}

Doubles as_doubles(Words small) { return xsimd::bitwise_cast<double>(small | bits_of(0x1p52)) - 0x1p52; }

Words times_ten(Words words) { return (words << 3) + (words << 1); }

// `chosen` in the lanes where `bits` is not zero, and one elsewhere.
Doubles or_one(Words bits, double chosen) {
  return xsimd::bitwise_cast<double>(xsimd::select(bits == 0, Words(bits_of(1)), Words(bits_of(chosen))));
}

struct ShortNumbers {
  Doubles values;
  Words doubts;  // not zero where the text is anything else
};

// Reads digits with at most one decimal mark. Each lane's characters, less '0', end at its last byte.
ShortNumbers short_numbers(Words text, Words lengths, Word may_be_thousands) {
  // A point and a comma differ in one bit. The lowest flag of this test for zero bytes is exact.
  const Words marks = (text | each_byte(2)) ^ each_byte('.' ^ '0');
  const Words flags = (marks - each_byte(1)) & ~marks & each_byte(0x80);
  const Words mark = flags & (Words(0) - flags);
  const Words through_mark = xsimd::select(mark == 0, Words(0), (mark << 1) - 1);
  const Words digits = ((text << 8) & through_mark) | (text & ~through_mark);

  const Words pairs = (times_ten(digits) + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const Words fours = (times_ten(times_ten(pairs)) + (pairs >> 16)) & 0x0000ffff0000ffff;
  const Doubles whole = as_doubles(fours & 0xffff) * 1e4 + as_doubles(fours >> 32);
  // One factor for each bit of the number of decimals. Both sides of the division are exact.
  const Doubles divisor = or_one(mark & 0x00ff00ff00ff00ff, 1e1) * or_one(mark & 0x0000ffff0000ffff, 1e2) *
                          or_one(mark & 0x00000000ffffffff, 1e4);

  const Words non_digits = (digits | (digits + each_byte(0x76))) & each_byte(0x80);
  const Words too_long = (lengths - 1) >> 3;
  const Words lone_mark = xsimd::select(lengths == 1, mark, Words(0));
  const Words three_decimals = mark & (Word{0x80} << 32);
  return {whole / divisor, non_digits | too_long | lone_mark | (three_decimals & may_be_thousands)};
}

Word read_views(const Word* views, Word present, Word count, const Rules& rules, Output output) {
  Word texts[kTileRows];
  Word lengths[kTileRows];
  double values[kTileRows];
  for (Word i = 0; i < count; ++i) {
    // A view is a 4-byte length and then, if it is short, the text itself.
    lengths[i] = views[2 * i] & 0xffffffff & -((present >> i) & 1);
    const Word text = (views[2 * i] >> 32) | (views[2 * i + 1] << 32);
    texts[i] = (text ^ each_byte('0')) << (-(lengths[i] << 3) & 63);
  }
  for (Word i = count; i % kLanes != 0; ++i) texts[i] = lengths[i] = 0;
  const Word may_be_thousands = rules.mark == DecimalMark::either ? 0 : ~Word{0};
  Word odd = 0;
  for (Word i = 0; i < count; i += kLanes) {
    const ShortNumbers read = short_numbers(load(texts + i), load(lengths + i), may_be_thousands);
    const auto empty = load(lengths + i) == 0;
    store(values + i,
          xsimd::select(xsimd::batch_bool_cast<double>(empty), Doubles(rules.blank_value), read.values));
    odd |= Word{(~(empty | (read.doubts == 0))).mask()} << i;
  }
  for (Word i = 0; i < count; ++i) output.values[i] = values[i];
  for (Word i = 0; i < count; ++i)
    output.kinds[i] = static_cast<std::uint32_t>(lengths[i]) == 0 ? blank : number;
  return odd;
}

// Written in whole words, with masks, so that the compiler turns it into vector code.
Word read_doubles(const double* __restrict numbers, Word present, Word count, Word blank_bits,
                  double* __restrict values, std::uint8_t* __restrict kinds) {
  Word empties[kTileRows];
  Word odd = 0;
  for (Word i = 0; i < count; ++i) {
    const Word bits = bits_of(numbers[i]);
    const Word empty = (((present >> i) & 1) - 1) | (numbers[i] == numbers[i] ? 0 : ~Word{0});
    values[i] = __builtin_bit_cast(double, (blank_bits & empty) | (bits & ~empty));
    empties[i] = empty;
    // Negative or infinite: adding one to the largest exponent carries into the sign.
    odd |= (((bits | (bits + (Word{1} << 52))) & ~empty) >> 63) << i;
  }
  for (Word i = 0; i < count; ++i) kinds[i] = number - empties[i] * (blank - number);
  return odd;
}

}  // namespace

template <>
Word read_plain_cells<kIsa>(const Chunk& chunk, std::size_t first, std::size_t count, const Rules& rules,
                            Output output) {
  const Word present = presence(chunk, first, count);
  if (chunk.text)
    return read_views(static_cast<const Word*>(chunk.cells) + 2 * first, present, count, rules, output);
  return read_doubles(static_cast<const double*>(chunk.cells) + first, present, count,
                      bits_of(rules.blank_value), output.values, output.kinds);
}

}  // namespace relicglass::cells
