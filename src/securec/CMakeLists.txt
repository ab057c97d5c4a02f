add_library(c_sec SHARED securec.c)
target_include_directories(c_sec PUBLIC ../../include)
belay_stage_target(c_sec ${BELAY_LIB_DIR})
belay_weaken_imports(c_sec)
