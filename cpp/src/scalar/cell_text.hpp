// The grammar of one cell.
#pragma once

#include <limits>
#include <string_view>

#include "relicglass/cells.hpp"

namespace relicglass::cells {

constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

struct Cell {
  Kind kind = unreadable;
  double number = kNoNumber;  // the value, or the detection limit
  double per_percent = 0;     // the cell's own unit, if it has one
};

Cell parse_cell(std::string_view text, const Vocabulary& vocabulary, DecimalMark mark);

}  // namespace relicglass::cells
