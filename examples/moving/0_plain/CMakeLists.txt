cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES CXX CUDA)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)

add_executable(heat ../main.cpp diffuse.cu)
