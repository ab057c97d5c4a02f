cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(language LANGUAGES ASC CXX)
set(CMAKE_ASC_ARCHITECTURES dav-3510)

add_library(kernels SHARED kernels.cpp)
set_source_files_properties(kernels.cpp PROPERTIES LANGUAGE ASC)
set_target_properties(kernels PROPERTIES LINKER_LANGUAGE ASC)

add_library(archive STATIC archive.asc)
ascendc_fatbin_library(binary archive.asc)

add_executable(main main.asc)
target_compile_options(main PRIVATE $<$<COMPILE_LANGUAGE:ASC>:-DFROM_OPTIONS=2>)
target_link_libraries(main PRIVATE kernels archive)
