cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)

find_package(curail 2.0 REQUIRED)
add_executable(app app.cu)
curail_simulate(app)

add_executable(app_races app.cu)
curail_simulate(app_races RACECHECK)
