#pragma once

#include <stdexcept>

namespace relicglass {

// Input that a kernel cannot work on. Python sees it as relicglass.errors.InputError.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

}  // namespace relicglass
