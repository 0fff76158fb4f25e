cmake_minimum_required(VERSION 3.13)
project(train C)

find_package(weft 1.0 REQUIRED)

add_executable(train train.c)
target_link_libraries(train weft::weft)
