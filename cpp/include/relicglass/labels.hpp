// Labels of any fixed width as small codes, in one pass. Two labels are equal if their bytes are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "relicglass/run.hpp"

namespace relicglass {

// Numbers the labels in order of first appearance, and returns the row where each first appears.
std::vector<std::int64_t> number_labels(const char* labels, std::size_t rows, std::size_t width,
                                        std::int32_t* codes);

// Replaces each code by `new_codes[code]`.
void renumber(std::int32_t* codes, std::size_t rows, const std::int32_t* new_codes, Run& run);

}  // namespace relicglass
