cmake_minimum_required(VERSION 3.16)
project(callbacks C)

add_executable(callbacks main.c)
target_compile_options(callbacks PRIVATE -O2 -Wall -Werror)
target_include_directories(callbacks PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/include")
target_link_directories(callbacks PRIVATE "${ASCEND_CANN_PACKAGE_PATH}/lib64")
target_link_libraries(callbacks PRIVATE ascendcl pthread)
