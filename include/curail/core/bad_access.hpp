#pragma once

#include <cstddef>
#include <curail/config.hpp>

namespace curail {

/// The first bad access of a checked kernel.
struct bad_access {
  /// One number for each axis.
  struct per_axis {
    std::size_t x;  ///< The fastest axis.
    std::size_t y;  ///< The second axis.
    std::size_t z;  ///< The third axis.
  };

  char function[128];  ///< The function that made the access.
  char file[256];      ///< The source file. A longer path keeps its end.
  unsigned line;       ///< The line in that file.
  uint3 block;         ///< The blockIdx of the thread.
  uint3 thread;        ///< Its threadIdx.
  int rank;            ///< How many axes of index and extent are in use.
  per_axis index;      ///< The index that was used. A negative one has wrapped around.
  per_axis extent;     ///< The size of the view.
  int axis = -1;       ///< For a tensor, the axis that index.x and extent.x are about.
  int curail_problem = 0;
};

}  // namespace curail
