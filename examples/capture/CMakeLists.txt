cmake_minimum_required(VERSION 3.16)
project(capture C)

add_executable(capture main.c)
target_compile_options(capture PRIVATE -O2 -Wall -Werror)
target_include_directories(capture PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/include")
target_link_directories(capture PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/lib64")
target_link_libraries(capture PRIVATE ascendcl)
