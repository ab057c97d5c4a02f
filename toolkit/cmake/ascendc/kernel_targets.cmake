# The ascendc_* functions, for ascendc.cmake and find_package(ASC). Needs BELAY_TOOLKIT_DIR.
#
# A kernel library is an ordinary C++ target whose compiler launcher is the driver, so everything
# that a project does to the target, and CMake's own tracking of headers, works as usual.

cmake_policy(PUSH)
cmake_policy(VERSION 3.16...3.25)

# Properties, since the functions may be called from directories that never included this file.
set_property(GLOBAL PROPERTY BELAY_TOOLKIT_DIR "${BELAY_TOOLKIT_DIR}")
set_property(GLOBAL PROPERTY BELAY_DRIVER "${BELAY_TOOLKIT_DIR}/ccec_compiler/bin/bisheng")

# The variable wins over the environment.
function(belay_check_kernels_definition result)
    set(value "$ENV{BELAY_CHECK_KERNELS}")
    if(DEFINED BELAY_CHECK_KERNELS)
        set(value "${BELAY_CHECK_KERNELS}")
    endif()
    string(TOUPPER "${value}" value)
    if(value MATCHES "^(|1|ON|TRUE|YES)$")
        set(${result} BELAY_CHECK_KERNELS=1 PARENT_SCOPE)
    elseif(value MATCHES "^(0|OFF|FALSE|NO)$")
        set(${result} BELAY_CHECK_KERNELS=0 PARENT_SCOPE)
    else()
        message(FATAL_ERROR "BELAY_CHECK_KERNELS is '${value}'; it must be 0 or 1")
    endif()
endfunction()

# Asks the driver for the __NPU_ARCH__ that one of its options selects.
function(belay_npu_arch result option)
    get_property(driver GLOBAL PROPERTY BELAY_DRIVER)
    execute_process(COMMAND "${driver}" --belay-print-arch "${option}"
                    RESULT_VARIABLE failed OUTPUT_VARIABLE arch ERROR_VARIABLE reason
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(failed)
        message(FATAL_ERROR "${driver} refused ${option} (${failed}):\n${reason}")
    endif()
    set(${result} ${arch} PARENT_SCOPE)
endfunction()

function(belay_kernel_language result)
    if(CMAKE_ASC_COMPILER_LOADED)
        set(${result} ASC PARENT_SCOPE)
    else()
        set(${result} CXX PARENT_SCOPE)
    endif()
endfunction()

function(belay_add_kernel_target target type)
    get_property(toolkit GLOBAL PROPERTY BELAY_TOOLKIT_DIR)
    get_property(driver GLOBAL PROPERTY BELAY_DRIVER)
    if(NOT ARGN)
        message(FATAL_ERROR "The kernel library ${target} has no sources")
    endif()
    if(CMAKE_ASC_ARCHITECTURES)
        list(GET CMAKE_ASC_ARCHITECTURES 0 architecture)
        belay_npu_arch(BELAY_NPU_ARCH "--npu-arch=${architecture}")
    elseif(SOC_VERSION AND NOT BELAY_NPU_ARCH)
        belay_npu_arch(BELAY_NPU_ARCH "--npu-soc=${SOC_VERSION}")
    endif()
    belay_kernel_language(language)
    foreach(source ${ARGN})
        if(NOT source MATCHES "\\.(h|hpp|c)$")
            set_source_files_properties("${source}" PROPERTIES LANGUAGE ${language})
        endif()
    endforeach()
    belay_check_kernels_definition(check_kernels)

    add_library(${target} ${type} ${ARGN})
    set_target_properties(${target} PROPERTIES
        CXX_COMPILER_LAUNCHER "${driver};--belay-wrap"
        POSITION_INDEPENDENT_CODE ON
        UNITY_BUILD OFF)
    target_compile_definitions(${target} PRIVATE BELAY_KERNEL_LIBRARY ${check_kernels}
                               $<$<BOOL:${BELAY_NPU_ARCH}>:__NPU_ARCH__=${BELAY_NPU_ARCH}>)
    # The vendor builds kernels apart from the project: optimised, and without its -Werror.
    target_compile_options(${target} PRIVATE -O3 -Wno-error)
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${toolkit}/include>"
                                                "$<BUILD_INTERFACE:${toolkit}/tikcpp/tikcfw>")
    target_link_directories(${target} PUBLIC "$<BUILD_INTERFACE:${toolkit}/lib64>")
    # Set as properties, so that a project may use either signature of target_link_libraries. The
    # names are options, so that they cannot be taken for a project's targets.
    set(libraries -lascendcl -ltiling_api -lplatform -lregister -lascend_dump -lc_sec -lbelay -ldl)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()

# aclrtlaunch_*.h come from a step of their own, which consumers wait for before they compile.
function(belay_add_launch_headers target directory)
    get_property(driver GLOBAL PROPERTY BELAY_DRIVER)
    set(sources "")
    foreach(source ${ARGN})
        get_filename_component(source "${source}" ABSOLUTE)
        if(NOT source MATCHES "\\.(h|hpp)$")
            list(APPEND sources "${source}")
        endif()
    endforeach()

    set(work "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir")
    set(stamp "${work}/launch_headers.stamp")
    set(index "${directory}/belay_launchers.h")

    # The sources must be preprocessed as they will be compiled. Only file(GENERATE) can evaluate
    # the properties for one language.
    set(options "${work}/options-$<CONFIG>")
    set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,EXCLUDE,^$>")
    set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^$>")
    belay_kernel_language(language)
    string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
    file(GENERATE OUTPUT "${options}" CONTENT "\
SHELL:${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${config}}
-D$<JOIN:${definitions},\n-D>
-I$<JOIN:${includes},\n-I>
$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,\n>
" CONDITION "$<COMPILE_LANGUAGE:${language}>")

    set(track_headers "")
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
        set(track_headers DEPFILE "${stamp}.d")
    endif()
    add_custom_command(
        OUTPUT "${stamp}"
        BYPRODUCTS "${index}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${directory}" "${work}"
        COMMAND "${driver}" --belay-wrap ${CMAKE_CXX_COMPILER} "--belay-lines=${options}" -w
                --belay-launch-headers -MD -MF "${stamp}.d" -MQ "${stamp}" -o "${index}" ${sources}
        COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
        DEPENDS ${sources} "${options}"
        ${track_headers}
        COMMENT "Generating the launch headers of ${target}"
        VERBATIM)
    target_sources(${target} PRIVATE "${stamp}")
    file(MAKE_DIRECTORY "${directory}")
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${directory}>")
endfunction()

function(ascendc_library target type)
    if(NOT type MATCHES "^(STATIC|SHARED)$")
        message(FATAL_ERROR "ascendc_library(${target} ${type} ...): expected STATIC or SHARED")
    endif()
    set(headers "${CMAKE_BINARY_DIR}/include/${target}")
    belay_add_kernel_target(${target} ${type} ${ARGN})
    belay_add_launch_headers(${target} "${headers}" ${ARGN})
    set_target_properties(${target} PROPERTIES
        ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib"
        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")

    include(GNUInstallDirs)
    install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    install(DIRECTORY "${headers}" DESTINATION include)
endfunction()

function(ascendc_fatbin_library target)
    get_property(driver GLOBAL PROPERTY BELAY_DRIVER)
    get_filename_component(directory "${CMAKE_INSTALL_PREFIX}/fatbin/${target}" ABSOLUTE
                           BASE_DIR "${CMAKE_BINARY_DIR}")
    if(ASC_FOUND)
        set(directory "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    belay_add_kernel_target(${target} MODULE ${ARGN})
    target_compile_options(${target} PRIVATE "SHELL:-dc --aicore-only")
    target_link_options(${target} PRIVATE -Wl,-Bsymbolic,--as-needed)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                          "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir")

    # Packed when the target is built, and again if the file has been removed since.
    set(pack COMMAND "${CMAKE_COMMAND}" -E make_directory "${directory}"
             COMMAND "${driver}" --belay-pack "$<TARGET_FILE:${target}>" -o "${directory}/${target}.o")
    add_custom_command(TARGET ${target} POST_BUILD ${pack} VERBATIM)
    add_custom_command(OUTPUT "${directory}/${target}.o" ${pack} DEPENDS ${target} VERBATIM)
    add_custom_target(${target}_fatbin ALL DEPENDS "${directory}/${target}.o")
endfunction()

function(ascendc_include_directories target)
    target_include_directories(${target} ${ARGN})
endfunction()

function(ascendc_compile_definitions target)
    string(REGEX REPLACE " +-D" ";" definitions "${ARGN}")
    string(REGEX REPLACE "(^|[;:,])-D" "\\1" definitions "${definitions}")
    target_compile_definitions(${target} ${definitions})
endfunction()

# The options are the vendor compiler's, so no consumer is ever given them.
function(ascendc_compile_options target)
    list(FILTER ARGN EXCLUDE REGEX "^(PRIVATE|PUBLIC|INTERFACE)$")
    string(REGEX REPLACE "SHELL:" "" options "${ARGN}")
    string(REGEX REPLACE " +-" ";-" options "${options}")
    # CMake drops repeated options, which would part a value from its flag.
    string(REGEX REPLACE "(^|;)(-mllvm|-include|-isystem|-[DUI])[; ]" "\\1\\2" options "${options}")
    if(options MATCHES "-forward-options-to-host-compiler")
        list(APPEND options -Xhost-end)
    endif()
    target_compile_options(${target} PRIVATE ${options})
endfunction()

cmake_policy(POP)
