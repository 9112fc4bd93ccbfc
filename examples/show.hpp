// How the examples print, and how they fail.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <vector>

/// Prints the first few values.
template <class Range>
void show(const char* label, const Range& values) {
  std::cout << "  " << label << ":";
  std::size_t count = 0;
  for (const auto& value : values) {
    if (++count <= 20) std::cout << ' ' << value;
  }
  if (count > 20) std::cout << " ... (" << count << " in all)";
  std::cout << '\n';
}

/// Prints a result, and ends the program with a failure if it is wrong.
template <class T>
void expect(const char* label, const std::vector<T>& result, const std::vector<T>& wanted) {
  show(label, result);
  if (result == wanted) return;
  show("WRONG, expected", wanted);
  std::exit(EXIT_FAILURE);
}
