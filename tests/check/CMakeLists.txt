add_library(check_plain_kernels STATIC plain.asc)
belay_kernel_sources(check_plain_kernels UNCHECKED)
add_library(check_instrumented_kernels STATIC instrumented.asc)
belay_kernel_sources(check_instrumented_kernels)

file(GLOB sources CONFIGURE_DEPENDS *.c)
belay_test_program(check ${sources})
target_link_libraries(test_check PRIVATE check_plain_kernels check_instrumented_kernels)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
