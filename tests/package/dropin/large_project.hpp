// The macros and using-directives that large projects have in force when they include a library. The standard headers
// come first, since not all of them survive these either.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

using namespace std;

#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) < (b) ? (b) : (a))
#define check(condition) static_cast<void>(condition)
#define verify(condition) static_cast<void>(condition)
#define ensure(condition) static_cast<void>(condition)
#define major(device) ((device) >> 8)
#define minor(device) ((device) & 255)
#define near
#define far
#define small char
#define interface struct
#define emit
#define slots
#define signals public
#define foreach(item, items) for (item : items)  // NOLINT(bugprone-macro-parentheses)
#define None 0L
#define Success 0
#define Status int
#define Bool int
#define DEBUG 1
#define ERROR 0
#define CHECK(condition) static_cast<void>(condition)
#define BLOCK_SIZE 256
#define I 1
#define K 32
#define M 64
#define N 1024
