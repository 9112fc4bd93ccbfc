// What nvcc would declare by itself, so that clang-tidy can read a file that uses the real toolkit as plain C++.
#pragma once

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

template <class T>
T atomicAdd(T*, T);
void __nanosleep(unsigned);
