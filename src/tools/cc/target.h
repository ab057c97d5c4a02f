/* The three ways to name what kernels are compiled for. Each gives __NPU_ARCH__, or dies. */
#pragma once

unsigned target_from_arch(const char *name);   /* dav-2201 */
unsigned target_from_soc(const char *name);    /* Ascend910B3, in any letter case */
unsigned target_from_aicore(const char *name); /* dav-c220-vec */
