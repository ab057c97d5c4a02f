/*
 * The system's LAPACK, which is loaded on first use. Only one job uses it at a time, since some
 * builds, such as Debian's serial OpenBLAS, give wrong results otherwise.
 */
#pragma once

#include "tensor/job.h"

/* Runs `use`, which alone may call lapack_find, or else fails the job and says why. */
void lapack_run(struct job *job, job_function *use);

/*
 * The routine for float32, float64, complex64 or complex128, by its name without the first letter.
 * If there is none, it fails the job and returns NULL.
 */
void *lapack_find(struct job *job, aclDataType dtype, const char *name);
