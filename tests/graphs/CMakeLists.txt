add_library(graph_kernels STATIC kernels.asc)
belay_kernel_sources(graph_kernels)

file(GLOB sources CONFIGURE_DEPENDS *.c)
belay_test_program(graphs ${sources} ../core/fixture.c)
target_include_directories(graph_kernels PRIVATE ..)
target_link_libraries(test_graphs PRIVATE graph_kernels)
belay_test_scripts(${CMAKE_CURRENT_SOURCE_DIR})
