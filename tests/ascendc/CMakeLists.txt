# Kernels for different chips, or built with different switches, cannot share a program.
add_library(ascendc_model OBJECT model.cpp)
target_link_libraries(ascendc_model PUBLIC test_support)
target_include_directories(ascendc_model PUBLIC ${PROJECT_SOURCE_DIR}/include/ascendc)
target_compile_options(ascendc_model PUBLIC -g1)
belay_kernel_sources(ascendc_model)

belay_test_program(ascendc arithmetic.cpp casts.cpp copies.cpp movement.cpp reductions.cpp
                   corners.cpp language.cpp raw.cpp runner.cpp support.cpp)
belay_kernel_sources(test_ascendc)

set(library_tests functions.cpp layouts.cpp norms.cpp pools.cpp softmax.cpp sorting.cpp summaries.cpp)
belay_test_program(ascendc_library ${library_tests} support.cpp)
belay_kernel_sources(test_ascendc_library)
target_include_directories(test_ascendc_library PRIVATE ${PROJECT_SOURCE_DIR}/include/ascendc)
set_source_files_properties(${library_tests} PROPERTIES COMPILE_OPTIONS "-O0;-g1")

belay_test_program(ascendc_rules rules.cpp support.cpp)
belay_kernel_sources(test_ascendc_rules)

belay_test_program(ascendc_950 chip_950.cpp support.cpp)
belay_kernel_sources(test_ascendc_950 ARCH 3510 PREFIX_OUTPUT)

belay_test_program(ascendc_cube cube_loads.cpp cube_matmul.cpp cube_products.cpp cube_support.cpp
                   support.cpp)
belay_kernel_sources(test_ascendc_cube)

foreach(program ascendc ascendc_rules ascendc_950 ascendc_cube)
    target_link_libraries(test_${program} PRIVATE ascendc_model)
endforeach()

# These hold hundreds of small instances, which take far longer to optimise than to run.
set_source_files_properties(arithmetic.cpp casts.cpp copies.cpp movement.cpp reductions.cpp
                            chip_950.cpp rules.cpp language.cpp corners.cpp
                            cube_loads.cpp cube_matmul.cpp cube_products.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
