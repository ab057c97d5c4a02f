# find_package(tikicpulib): CPU mode, in which the plain C++ compiler builds the kernels.
# Defines tikicpulib::<SOC_VERSION>, under the spelling that the project uses.

get_filename_component(BELAY_TOOLKIT_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(BELAY_TOOLKIT_DIR "${BELAY_TOOLKIT_DIR}/../../../../lib64" REALPATH)
get_filename_component(BELAY_TOOLKIT_DIR "${BELAY_TOOLKIT_DIR}" DIRECTORY)
include("${BELAY_TOOLKIT_DIR}/tikcpp/ascendc_kernel_cmake/kernel_targets.cmake")

function(belay_add_cpu_mode_target chip)
    if(TARGET tikicpulib::${chip})
        return()
    endif()
    belay_npu_arch(arch "--npu-soc=${chip}")
    add_library(tikicpulib::${chip} INTERFACE IMPORTED GLOBAL)
    set_target_properties(tikicpulib::${chip} PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${BELAY_TOOLKIT_DIR}/include;${BELAY_TOOLKIT_DIR}/tikcpp/tikcfw"
        INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG=1;__CCE_KT_TEST__=1;__NPU_ARCH__=${arch}"
        INTERFACE_COMPILE_FEATURES cxx_std_17
        INTERFACE_COMPILE_OPTIONS "-fno-strict-aliasing;-ffp-contract=off;-Wno-unknown-pragmas"
        INTERFACE_LINK_DIRECTORIES "${BELAY_TOOLKIT_DIR}/lib64"
        INTERFACE_LINK_LIBRARIES "-ltiling_api;-lplatform;-lc_sec;-lbelay")
endfunction()

# Older projects name a family, or a fixed chip, whatever SOC_VERSION is.
foreach(chip ${SOC_VERSION} Ascend910A Ascend310P1 Ascend310P3 Ascend310B1 Ascend910B1 Ascend910B3)
    string(TOLOWER ${chip} lower_case)
    string(REPLACE Ascend ascend lower_initial ${chip})
    foreach(spelling ${chip} ${lower_case} ${lower_initial})
        belay_add_cpu_mode_target(${spelling})
    endforeach()
endforeach()
