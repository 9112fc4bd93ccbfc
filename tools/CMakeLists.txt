# The virtual device, and the simulator's library on top of it. Nothing here is built until a target needs it.

include(GNUInstallDirs)
find_package(Threads REQUIRED)

# GCC keeps libbacktrace among its own files, where clang finds the library but not the header.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libbacktrace.a OUTPUT_VARIABLE compilers_own)
cmake_path(GET compilers_own PARENT_PATH compilers_own)
find_library(CURAIL_BACKTRACE_LIBRARY backtrace HINTS "${compilers_own}")
find_file(CURAIL_BACKTRACE_HEADER backtrace.h HINTS "${compilers_own}/include")
if(NOT CURAIL_BACKTRACE_LIBRARY OR NOT CURAIL_BACKTRACE_HEADER)
  message(STATUS "curail: no libbacktrace, so there is no simulator and no emulator")
  return()
endif()
configure_file("${CURAIL_BACKTRACE_HEADER}" system/backtrace.h COPYONLY) # The rest of that folder is for GCC alone.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(stand_ins "${PROJECT_SOURCE_DIR}/include/curail/sim/cuda")
include_directories(. ../include "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(SYSTEM "${CMAKE_CURRENT_BINARY_DIR}/system")
# Results must not depend on the builder's flags, and a register's bytes are read as many types.
add_compile_options(-fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
if(PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Werror)
endif()

# part(<target> <optimisation> <pattern>...) compiles the files, with that optimisation in any build type.
function(part target level)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_compile_features(${target} PUBLIC cxx_std_20)
  if(curail_sanitizers)
    set(level ${curail_sanitizers})
  endif()
  target_compile_options(${target} PRIVATE ${level})
endfunction()

part(curail_report -O1 report/findings.cpp report/names.cpp)
part(curail_device -O1 report/symbols.cpp device/*.cpp)
part(curail_checks -O3 check/*.cpp)
part(curail_fibers -O2 simulate/*.cpp)
part(curail_sim_api -O1 api/*.cpp)
foreach(target curail_checks curail_fibers curail_sim_api)
  target_include_directories(${target} PRIVATE "${stand_ins}")
endforeach()
# An entry point whose signature is not CUDA's would be an overload with no declaration.
set(as_declared "$<IF:$<CXX_COMPILER_ID:GNU>,-Wmissing-declarations,-Wmissing-prototypes>")
target_compile_options(curail_sim_api PRIVATE ${as_declared})
set(device curail_report curail_device curail_checks "${CURAIL_BACKTRACE_LIBRARY}" Threads::Threads)

# The names that sim::fail_calls_to accepts.
file(STRINGS ../include/curail/sim/runtime.hpp calls REGEX "^cudaError_t ")
string(REGEX MATCHALL "cuda[A-Za-z0-9]+\\(" calls "${calls} cudaLaunchKernelEx(")
list(FILTER calls EXCLUDE REGEX "LastError|DriverGetVersion|DriverEntryPoint|ExchangeStream")
list(TRANSFORM calls REPLACE "(.*)\\(" "\"\\1\",\n")
list(JOIN calls "" calls)
file(CONFIGURE OUTPUT failing_calls.inc CONTENT "${calls}")

# A shared library, so that a process has one device however many of its files use it.
add_library(curail_sim SHARED)
target_link_libraries(curail_sim PRIVATE curail_fibers curail_sim_api ${device})
target_link_options(curail_sim PRIVATE ${curail_sanitizers} -Wl,-z,nodelete,-Bsymbolic-functions
  "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/simulate/exports.map")
set_target_properties(curail_sim PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${CURAIL_INSTALL}>>)
find_package(boost_context CONFIG QUIET)
if(boost_context_FOUND)
  target_link_libraries(curail_fibers PUBLIC Boost::context)
  target_compile_definitions(curail_fibers PRIVATE CURAIL_HAS_BOOST_CONTEXT)
endif()

if(CURAIL_INSTALL)
  # `cmake --install` needs no build before it.
  install(CODE "if(NOT EXISTS [[$<TARGET_FILE:curail_sim>]])
    execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${CMAKE_BINARY_DIR}]] --config [[$<CONFIG>]] --parallel
      --target curail_sim COMMAND_ERROR_IS_FATAL ANY)
  endif()")
  install(TARGETS curail_sim)
endif()

if(CURAIL_BUILD_EMULATOR AND (curail_emulates OR NOT CURAIL_BUILD_EMULATOR STREQUAL AUTO))
  include(emulator.cmake)
endif()
