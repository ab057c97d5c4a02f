belay_stage_directory(ascendc ${BELAY_ARCH_DIR}/tikcpp/ascendc_kernel_cmake)
belay_stage_directory(asc ${BELAY_LIB_DIR}/cmake/asc)
belay_stage_file(asc-config.cmake ${BELAY_LIB_DIR}/cmake/asc-config.cmake)
belay_stage_directory(tikicpulib ${BELAY_CANN_DIR}/tools/tikicpulib/lib/cmake)
