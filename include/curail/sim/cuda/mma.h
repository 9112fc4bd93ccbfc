#pragma once

// A missing file stops the compiler at once, where #error would be followed by one error for each use.
#include "curail: the simulator has no tensor cores; keep that code behind #ifndef CURAIL_SIMULATOR, or build with nvcc"
