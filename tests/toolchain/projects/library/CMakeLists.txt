cmake_minimum_required(VERSION 3.16)
project(library LANGUAGES CXX)
add_compile_options(-Wall -Wextra -Werror -std=c++11)
include(${ASCENDC_CMAKE_DIR}/ascendc.cmake)

ascendc_library(fixed STATIC kernels/first.asc kernels/second.cpp)
ascendc_compile_definitions(fixed PRIVATE -DDASHED=100 $<$<BOOL:1>:-DGENERATED=20> BARE=3)
ascendc_include_directories(fixed PRIVATE include)
ascendc_compile_options(fixed PRIVATE -O0 --cce-auto-sync -mllvm -cce-aicore-a -mllvm -b
                        -forward-options-to-host-compiler -DFOR_HOST=4)

ascendc_library(shared SHARED kernels/workspace.cpp)
ascendc_compile_definitions(shared PRIVATE HAVE_WORKSPACE HAVE_TILING)

ascendc_fatbin_library(binary kernels/binary.asc)
ascendc_compile_definitions(binary PRIVATE VALUE=77)

add_executable(main main.cpp)
target_link_libraries(main PRIVATE host_intf_pub ascendcl fixed shared)
install(TARGETS main DESTINATION bin)
