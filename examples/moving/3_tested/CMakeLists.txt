cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES CXX)

find_package(curail 2.0 REQUIRED)
add_executable(heat ../main.cpp diffuse.cu)
curail_simulate(heat RACECHECK)
