cmake_minimum_required(VERSION 3.25)

file(STRINGS include/curail/config.hpp curail_version REGEX "^#define CURAIL_VERSION_")
list(TRANSFORM curail_version REPLACE ".* " "")
list(JOIN curail_version "." curail_version)
project(curail VERSION ${curail_version} DESCRIPTION "CUDA with guard rails" LANGUAGES CXX)

option(CURAIL_INSTALL "Add curail's install rules" ${PROJECT_IS_TOP_LEVEL})
set(CURAIL_BUILD_EMULATOR OFF CACHE STRING
  "Build curail-run, which runs CUDA programs on the CPU. AUTO builds it for curail's own tests if there is no GPU.")

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()

set(_curail_include_dir "${PROJECT_SOURCE_DIR}/include")
set(_curail_scope GLOBAL)
include(cmake/curail-targets.cmake)

if(CURAIL_BUILD_EMULATOR AND (curail_emulates OR NOT CURAIL_BUILD_EMULATOR STREQUAL AUTO))
  add_subdirectory(tools)
endif()

if(CURAIL_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(CURAIL_BUILD_EXAMPLES)
    add_subdirectory(examples)
  endif()
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
  if(CURAIL_BUILD_BENCHMARKS)
    add_subdirectory(tests/bench)
  endif()
  if(CURAIL_BUILD_DOCS)
    include(cmake/docs.cmake)
  endif()
endif()
