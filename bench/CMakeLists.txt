# Each C file here becomes bench_<name>, and each folder with a CMakeLists.txt adds its own programs
# through belay_benchmark. `make bench` runs them all, and every *.sh here, with BELAY_PREFIX set.

set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(benchmarks)

add_library(bench_support STATIC support/measure.c)
target_include_directories(bench_support PUBLIC .)
target_link_libraries(bench_support PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

function(belay_benchmark name)
    add_executable(bench_${name} ${ARGN})
    target_link_libraries(bench_${name} PRIVATE bench_support ascendcl nnopbase opapi belay)
    set_target_properties(bench_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
    add_dependencies(benchmarks bench_${name})
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(entry ${entries})
    if(entry MATCHES "(.*)\\.c$")
        belay_benchmark(${CMAKE_MATCH_1} ${entry})
    elseif(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
        add_subdirectory(${entry})
    endif()
endforeach()
