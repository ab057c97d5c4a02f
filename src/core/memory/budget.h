/* How much of each device's memory, and of the host's pinned memory, is in use. */
#pragma once

#include "acl/acl_rt.h"
#include "core/memory/lifetime.h"

/* The vendor's numbers for components. Any that is too large for the table counts as the program.
 */
enum {
    MODULE_RUNTIME = 7,
    MODULE_PROGRAM = 33,
    MODULE_COUNT = 128
};

struct budget_usage {
    size_t current, peak;
};

struct budget {
    struct budget_usage total;
    size_t in_huge_pages;
    struct budget_usage modules[MODULE_COUNT];
};

/* `spec->size` may be anything. */
bool budget_has_room_locked(const struct region_spec *spec);

void budget_charge_locked(const struct region *block);
void budget_refund_locked(const struct region *block);

/* For the heap; others ask heap_budget. */
const struct budget *budget_of_device_locked(int device);

/* Fails with 207001, saying what was asked for and what is left. */
aclError budget_refuse(const struct region_spec *spec);
