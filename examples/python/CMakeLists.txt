# The nanobind module, as a project of its own. -DSIMULATE=ON builds it for the simulator.
cmake_minimum_required(VERSION 3.25.1)
project(arrays LANGUAGES CXX)

add_subdirectory(../.. curail)
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

if(SIMULATE)
  nanobind_add_module(arrays arrays.cu)
  curail_simulate(arrays)
else()
  enable_language(CUDA)
  nanobind_add_module(arrays arrays.cu)
  target_link_libraries(arrays PRIVATE curail::curail)
  target_compile_options(arrays PRIVATE --extended-lambda)
endif()
