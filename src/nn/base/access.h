/* An operator's reads and writes, as the observers of the core take them. */
#pragma once

#include "tensor/job.h"

/* The view is not empty. */
void report_access(const struct view *view, enum touch touch);
