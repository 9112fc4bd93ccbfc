#pragma once

// A missing file stops the compiler at once, where #error would be followed by one error for each use.
#include "curail: the simulator has no half types; make the kernel a template and test it with float, or build with nvcc"
