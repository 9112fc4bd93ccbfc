cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

find_package(curail REQUIRED)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE curail::curail)
