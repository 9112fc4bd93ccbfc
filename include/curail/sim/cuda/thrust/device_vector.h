#pragma once

// A missing file stops the compiler at once, where #error would be followed by one error for each use.
#include "curail: the simulator has no Thrust; use curail::device_buffer, or build with nvcc"
