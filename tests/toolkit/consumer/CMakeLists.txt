cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(Belay 0.1 REQUIRED)
enable_testing()

add_executable(read_back read_back.c)
target_link_libraries(read_back PRIVATE Belay::ascendcl)

belay_add_test(NAME waits COMMAND read_back wait OPTIONS --schedule lazy)
belay_add_test(NAME races COMMAND read_back)
