// The series behind the kernels' logarithms: ln((1 + s) / (1 - s)) = 2 atanh s.
#pragma once

#include "vector.hpp"

namespace relicglass {
inline namespace RELICGLASS_ISA {

// 2 atanh s - 2 s, for |s| <= 3 - 2 sqrt(2), which is a ratio within a factor of sqrt(2) of 1.
[[gnu::always_inline]] inline Doubles atanh_tail(Doubles s) {
  const Doubles square = s * s;
  const Doubles fourth = square * square;
  Doubles even(2 / 19.0);
  Doubles odd(2 / 17.0);
  for (const double power : {15.0, 11.0, 7.0, 3.0}) even = xsimd::fma(even, fourth, Doubles(2 / power));
  for (const double power : {13.0, 9.0, 5.0}) odd = xsimd::fma(odd, fourth, Doubles(2 / power));
  return s * square * xsimd::fma(odd, square, even);
}

}  // namespace RELICGLASS_ISA
}  // namespace relicglass
