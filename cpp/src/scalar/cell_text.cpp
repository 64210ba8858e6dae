#include "cell_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <utility>

namespace relicglass::cells {
namespace {

constexpr std::size_t kLongestCell = 96;
using Buffer = std::array<char, 2 * kLongestCell>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_mark(char c) { return c == '.' || c == ','; }

bool skip(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// What word processors and Chinese keyboards write for ASCII signs.
constexpr std::array<std::pair<std::string_view, std::string_view>, 16> kPlainSigns{{
    {"\u00b1", "+-"},
    {"\u00a0", " "},
    {"\u2007", " "},
    {"\u2009", " "},
    {"\u202f", " "},
    {"\u3000", " "},
    {"\u200b", ""},
    {"\ufeff", ""},
    {"\u2212", "-"},
    {"\u2010", "-"},
    {"\u2013", "-"},
    {"\u2014", "-"},
    {"\u2264", "<"},
    {"\u2019", "'"},
    {"\u00b5", "u"},
    {"\u03bc", "u"},
}};

// Takes the first character of `text` if it is one of U+FF01 to U+FF5E, and gives its ASCII twin.
std::optional<char> take_full_width(std::string_view& text) {
  if (text.size() < 3 || text[0] != '\xef') return std::nullopt;
  const int code = 0xf000 | ((text[1] & 0x3f) << 6) | (text[2] & 0x3f);
  if (code < 0xff01 || code > 0xff5e) return std::nullopt;
  text.remove_prefix(3);
  return static_cast<char>(code - 0xfee0);
}

// The text in lower case, with plain signs and no outer spaces.
std::string_view fold(std::string_view text, Buffer& buffer) {
  char* end = buffer.data();
  while (!text.empty()) {
    char c = text[0];
    if ((c & 0x80) == 0) {
      text.remove_prefix(1);
    } else if (const auto twin = take_full_width(text)) {
      c = *twin;
    } else {
      const auto* sign = std::find_if(kPlainSigns.begin(), kPlainSigns.end(),
                                      [&](const auto& pair) { return skip(text, pair.first); });
      if (sign != kPlainSigns.end()) {
        end = std::copy(sign->second.begin(), sign->second.end(), end);
        continue;
      }
      text.remove_prefix(1);
    }
    if (c == '\t' || c == '\r' || c == '\n') c = ' ';
    *end++ = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return trim({buffer.data(), static_cast<std::size_t>(end - buffer.data())});
}

template <class Value>
std::optional<Value> look_up(const std::unordered_map<std::string, Value>& table, std::string_view text) {
  std::string key;
  for (const char c : text) {
    if (c != ' ' && c != '.') key.push_back(c);
  }
  const auto found = table.find(key);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

// The length of the digits at the start of `text`, with the marks and thousands separators among them.
std::size_t mantissa_length(std::string_view text) {
  std::size_t length = 0;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool joins = (c == ' ' || c == '\'') && length + 1 < text.size() && is_digit(text[length + 1]);
    if (!is_digit(c) && !is_mark(c) && !joins) break;
  }
  return length;
}

// Whether `whole` is digits in threes, as in `1,234,567`, with one kind of separator.
bool is_grouped(std::string_view whole) {
  const std::size_t lead = std::find_if_not(whole.begin(), whole.end(), is_digit) - whole.begin();
  if (lead == 0 || lead > 3 || lead == whole.size() || whole[0] == '0' || (whole.size() - lead) % 4 != 0) {
    return false;
  }
  for (std::size_t i = lead; i < whole.size(); ++i) {
    if ((i - lead) % 4 == 0 ? whole[i] != whole[lead] : !is_digit(whole[i])) return false;
  }
  return true;
}

std::optional<int> take_exponent(std::string_view& text) {
  std::string_view rest = text;
  if (!skip(rest, "e")) return std::nullopt;
  skip(rest, "+");
  int exponent = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), exponent);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return std::clamp(exponent, -9999, 9999);
}

// The digits of `mantissa`, as a whole number, times a power of ten. With no point, no locale matters.
double scaled_digits(std::string_view mantissa, int exponent) {
  Buffer digits;
  char* end = std::copy_if(mantissa.begin(), mantissa.end(), digits.data(), is_digit);
  if (end == digits.data()) return kNoNumber;
  *end++ = 'e';
  end = std::to_chars(end, digits.data() + digits.size(), exponent).ptr;
#ifdef __cpp_lib_to_chars
  double value = kNoNumber;
  std::from_chars(digits.data(), end, value);
  return value;
#else
  *end = '\0';
  return std::strtod(digits.data(), nullptr);
#endif
}

Cell take_number(std::string_view& text, DecimalMark mark) {
  const std::string_view mantissa = text.substr(0, mantissa_length(text));
  text.remove_prefix(mantissa.size());
  std::size_t point = mantissa.find_last_of(".,");
  if (point != std::string_view::npos && is_grouped(mantissa)) {
    const bool comma = mantissa[point] == ',';
    if (point > 3 || mark == (comma ? DecimalMark::point : DecimalMark::comma)) {
      point = std::string_view::npos;
    } else if (mark == (comma ? DecimalMark::unknown : DecimalMark::likely_comma)) {
      return {ambiguous};
    }
  }
  const std::string_view whole = mantissa.substr(0, point);
  const std::string_view fraction = point == std::string_view::npos ? "" : mantissa.substr(point + 1);
  const bool whole_is_valid =
      std::all_of(whole.begin(), whole.end(), is_digit) ||
      (is_grouped(whole) && (point == std::string_view::npos || whole[whole.size() - 4] != mantissa[point]));
  if (!whole_is_valid || !std::all_of(fraction.begin(), fraction.end(), is_digit)) return {};
  const int exponent = take_exponent(text).value_or(0) - static_cast<int>(fraction.size());
  const double value = scaled_digits(mantissa, exponent);
  text = trim(text);
  return std::isfinite(value) ? Cell{number, value} : Cell{};
}

// Drops `± 0.4`, `(0.4)` or `(±0.4)` from the start of `text`.
void skip_uncertainty(std::string_view& text) {
  std::string_view rest = text;
  const bool bracket = skip(rest, "(");
  if (!skip(rest, "+-") && !skip(rest, "+/-") && !bracket) return;
  rest = trim(rest);
  if (take_number(rest, DecimalMark::either).kind == number && (!bracket || skip(rest, ")"))) {
    text = trim(rest);
  }
}

Cell parse_quantity(std::string_view text, const Vocabulary& vocabulary, DecimalMark mark) {
  const bool minus = skip(text, "-");
  if (!minus) skip(text, "+");
  text = trim(text);
  // A percentage is never in the thousands.
  Cell cell = take_number(text, text.ends_with('%') ? DecimalMark::either : mark);
  if (cell.kind != number) return cell;
  if (minus) cell.number = -cell.number;
  skip_uncertainty(text);
  if (text.empty()) return cell;
  std::string_view after_unit = text.substr(std::min(text.find_first_of("+("), text.size()));
  const auto unit = look_up(vocabulary.units, text.substr(0, text.size() - after_unit.size()));
  skip_uncertainty(after_unit);
  if (!unit || !(after_unit.empty() || look_up(vocabulary.units, after_unit) == unit)) return {};
  cell.per_percent = *unit;
  return cell;
}

// What follows `<`: a limit, a word such as `LOD`, or both, as in `LOD: 12`.
Cell parse_limit(std::string_view text, const Vocabulary& vocabulary, DecimalMark mark) {
  skip(text, "=");
  const std::size_t word_end = std::min(text.find_first_of("0123456789:=("), text.size());
  std::string_view word = trim(text.substr(0, word_end));
  if (word_end < text.size() && word.size() == 1 && is_mark(word[0])) word = {};
  if (!word.empty()) {
    if (look_up(vocabulary.words, word) != not_detected) return {};
    text.remove_prefix(word_end);
    if (skip(text, "(") && text.ends_with(')')) text.remove_suffix(1);
    if (!skip(text, ":")) skip(text, "=");
  }
  if (text.empty()) return {not_detected};
  Cell cell = parse_quantity(trim(text), vocabulary, mark);
  if (cell.kind != unreadable) cell.kind = not_detected;
  return cell;
}

}  // namespace

Cell parse_cell(std::string_view text, const Vocabulary& vocabulary, DecimalMark mark) {
  text = trim(text);
  if (text.size() > kLongestCell) return {};
  Buffer buffer;
  text = fold(text, buffer);
  // A spreadsheet's apostrophe, which marks a cell as text.
  skip(text, "'");
  if (text.empty()) return {blank};
  if (skip(text, "<")) return parse_limit(text, vocabulary, mark);
  if (std::any_of(text.begin(), text.end(), is_digit)) return parse_quantity(text, vocabulary, mark);
  return {look_up(vocabulary.words, text).value_or(unreadable)};
}

}  // namespace relicglass::cells
