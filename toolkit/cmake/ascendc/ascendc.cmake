# Builds Ascend C kernels for Belay. Include it after project(), with SOC_VERSION set.

# Projects reach this file through several links, and its directory is the one that is real.
get_filename_component(BELAY_TOOLKIT_DIR "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(BELAY_TOOLKIT_DIR "${BELAY_TOOLKIT_DIR}/../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/kernel_targets.cmake")

if(NOT SOC_VERSION)
    message(FATAL_ERROR "SOC_VERSION is not set; configure with -DSOC_VERSION=Ascend910B3, for example")
endif()
if(RUN_MODE AND NOT RUN_MODE MATCHES "^(npu|sim|cpu)$")
    message(FATAL_ERROR "RUN_MODE is '${RUN_MODE}'; it must be npu, sim or cpu")
endif()
belay_npu_arch(BELAY_NPU_ARCH "--npu-soc=${SOC_VERSION}")

if(NOT CMAKE_CXX_COMPILER_LOADED)
    enable_language(CXX)
endif()
include(GNUInstallDirs)

if(NOT TARGET host_intf_pub)
    add_library(host_intf_pub INTERFACE)
    target_include_directories(host_intf_pub INTERFACE "${BELAY_TOOLKIT_DIR}/include")
    target_link_directories(host_intf_pub INTERFACE "${BELAY_TOOLKIT_DIR}/lib64")
    target_compile_options(host_intf_pub INTERFACE -fPIC $<$<COMPILE_LANGUAGE:CXX>:-std=c++17>)
    target_compile_definitions(host_intf_pub INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
endif()
