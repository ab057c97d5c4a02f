# find_package(tikicpulib): CPU mode, in which kernels run without a device.
# Defines tikicpulib::<SOC_VERSION>, under the spelling that the project uses.

get_filename_component(BELAY_TOOLKIT_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(BELAY_TOOLKIT_DIR "${BELAY_TOOLKIT_DIR}/../../../../lib64" REALPATH)
get_filename_component(BELAY_TOOLKIT_DIR "${BELAY_TOOLKIT_DIR}" DIRECTORY)
include("${BELAY_TOOLKIT_DIR}/tikcpp/ascendc_kernel_cmake/kernel_targets.cmake")

function(belay_add_cpu_mode_target name chip)
    if(TARGET tikicpulib::${name})
        return()
    endif()
    string(TOLOWER ${chip} family)
    if(family MATCHES "^ascend(910|310p|310b)$") # SOC_VERSION too may be a family
        return()
    endif()
    belay_npu_arch(arch "--npu-soc=${chip}")
    add_library(tikicpulib::${name} INTERFACE IMPORTED GLOBAL)
    set_target_properties(tikicpulib::${name} PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${BELAY_TOOLKIT_DIR}/include;${BELAY_TOOLKIT_DIR}/tikcpp/tikcfw"
        INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG=1;__CCE_KT_TEST__=1;__NPU_ARCH__=${arch}"
        INTERFACE_COMPILE_FEATURES cxx_std_17
        INTERFACE_COMPILE_OPTIONS "-fno-strict-aliasing;-ffp-contract=off;-Wno-unknown-pragmas"
        INTERFACE_LINK_DIRECTORIES "${BELAY_TOOLKIT_DIR}/lib64"
        INTERFACE_LINK_LIBRARIES "-ltiling_api;-lplatform;-lc_sec;-lbelay")
endfunction()

# Older projects name a family, or a fixed chip, whatever SOC_VERSION is.
foreach(names ${SOC_VERSION} Ascend910A Ascend310P1 Ascend310P3 Ascend310B1 Ascend910B1 Ascend910B2
              Ascend910B3 Ascend910B4 Ascend910=Ascend910A Ascend310P=Ascend310P3
              Ascend310B=Ascend310B1 Ascend910B=Ascend910B1 Ascend910_93=Ascend910_9391)
    string(REGEX REPLACE "=.*" "" name ${names})
    string(REGEX REPLACE ".*=" "" chip ${names})
    string(TOLOWER ${name} lower_case)
    string(REPLACE Ascend ascend lower_initial ${name})
    foreach(spelling ${name} ${lower_case} ${lower_initial})
        belay_add_cpu_mode_target(${spelling} ${chip})
    endforeach()
endforeach()

# The driver has the compiler check kernels' raw loads and stores. An imported target cannot name a
# launcher, so its users are given one when the project has declared them all.
function(belay_check_cpu_mode_targets directory)
    get_property(driver GLOBAL PROPERTY BELAY_DRIVER)
    belay_check_kernels_definition(choice)
    get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
    foreach(target ${targets})
        get_target_property(libraries ${target} LINK_LIBRARIES)
        get_target_property(launcher ${target} CXX_COMPILER_LAUNCHER)
        if(libraries MATCHES "tikicpulib::" AND choice MATCHES "=1"
           AND NOT launcher MATCHES "--belay-wrap")
            set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${driver};--belay-wrap")
        endif()
    endforeach()
    get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
    foreach(child ${children})
        belay_check_cpu_mode_targets("${child}")
    endforeach()
endfunction()

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
                   CALL belay_check_cpu_mode_targets "${CMAKE_SOURCE_DIR}")
endif()
