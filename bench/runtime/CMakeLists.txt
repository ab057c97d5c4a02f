find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
    return()
endif()

add_executable(workloads_belay workloads.c belay.c empty_kernel.asc)
belay_kernel_sources(workloads_belay)
target_link_libraries(workloads_belay PRIVATE bench_support ascendcl)
add_executable(workloads_pocl workloads.c pocl.c)
target_link_libraries(workloads_pocl PRIVATE bench_support OpenCL::OpenCL)

belay_benchmark(runtime compare.c)
add_dependencies(bench_runtime workloads_belay workloads_pocl)
target_compile_definitions(bench_runtime PRIVATE
    BELAY_WORKLOADS="$<TARGET_FILE:workloads_belay>" POCL_WORKLOADS="$<TARGET_FILE:workloads_pocl>")
