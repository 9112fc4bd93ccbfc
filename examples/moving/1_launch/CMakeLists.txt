cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES CXX CUDA)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)

find_package(curail 2.0 REQUIRED)
add_library(diffuse STATIC diffuse.cu)
target_link_libraries(diffuse PRIVATE curail::curail)

add_executable(heat ../main.cpp)
target_link_libraries(heat PRIVATE diffuse)
