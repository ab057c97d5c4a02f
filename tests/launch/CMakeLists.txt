# Kernel binaries are built as ascendc_fatbin_library builds them, but with this tree's flags.
function(add_kernel_binary name source arch)
    add_library(launch_${name} MODULE ${source})
    belay_kernel_sources(launch_${name} ARCH ${arch})
    target_compile_options(launch_${name} PRIVATE -dc --aicore-only)
    target_link_options(launch_${name} PRIVATE LINKER:-Bsymbolic)
    add_custom_command(TARGET launch_${name} POST_BUILD VERBATIM
        COMMAND bisheng --belay-pack $<TARGET_FILE:launch_${name}> -o ${name}.o)
    add_dependencies(test_launch launch_${name})
endfunction()

add_library(launch_program STATIC program.asc)
belay_kernel_sources(launch_program)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
belay_test_program(launch ${sources})
target_link_libraries(test_launch PRIVATE launch_program acl_rtc)
target_compile_definitions(test_launch PRIVATE BINARIES="${CMAKE_CURRENT_BINARY_DIR}/")

add_kernel_binary(kernels kernels.asc 2201)
add_kernel_binary(kernels_310p kernels.asc 2002)
add_kernel_binary(kernels_950 kernels.asc 3510)
add_kernel_binary(other other.asc 2201)
