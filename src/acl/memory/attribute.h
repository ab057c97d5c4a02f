/* What the enumerators of aclrtMemAttr mean. */
#pragma once

#include "core/process/runtime.h"

enum page_class {
    PAGES_ANY,
    PAGES_NORMAL,
    PAGES_HUGE,
    PAGES_GIGANTIC
};

struct memory_attribute {
    enum {
        MEMORY_OF_CHIP,
        MEMORY_DDR,
        MEMORY_HBM
    } substance;
    enum page_class pages;
};

#define GIGANTIC_PAGE ((size_t)1 << 30)

/* NULL for a value outside the enum. */
static inline const struct memory_attribute *memory_attribute(aclrtMemAttr attribute)
{
    static const struct memory_attribute meanings[] = {
        [ACL_DDR_MEM] = {MEMORY_DDR, PAGES_ANY},
        [ACL_DDR_MEM_HUGE] = {MEMORY_DDR, PAGES_HUGE},
        [ACL_DDR_MEM_NORMAL] = {MEMORY_DDR, PAGES_NORMAL},
        [ACL_DDR_MEM_P2P_HUGE] = {MEMORY_DDR, PAGES_HUGE},
        [ACL_DDR_MEM_P2P_NORMAL] = {MEMORY_DDR, PAGES_NORMAL},
        [ACL_HBM_MEM] = {MEMORY_HBM, PAGES_ANY},
        [ACL_HBM_MEM_HUGE] = {MEMORY_HBM, PAGES_HUGE},
        [ACL_HBM_MEM_NORMAL] = {MEMORY_HBM, PAGES_NORMAL},
        [ACL_HBM_MEM_HUGE1G] = {MEMORY_HBM, PAGES_GIGANTIC},
        [ACL_HBM_MEM_P2P_HUGE] = {MEMORY_HBM, PAGES_HUGE},
        [ACL_HBM_MEM_P2P_NORMAL] = {MEMORY_HBM, PAGES_NORMAL},
        [ACL_HBM_MEM_P2P_HUGE1G] = {MEMORY_HBM, PAGES_GIGANTIC},
        [ACL_MEM_HUGE] = {MEMORY_OF_CHIP, PAGES_HUGE},
        [ACL_MEM_NORMAL] = {MEMORY_OF_CHIP, PAGES_NORMAL},
        [ACL_MEM_HUGE1G] = {MEMORY_OF_CHIP, PAGES_GIGANTIC},
        [ACL_MEM_P2P_HUGE] = {MEMORY_OF_CHIP, PAGES_HUGE},
        [ACL_MEM_P2P_NORMAL] = {MEMORY_OF_CHIP, PAGES_NORMAL},
        [ACL_MEM_P2P_HUGE1G] = {MEMORY_OF_CHIP, PAGES_GIGANTIC},
    };
    return (size_t)attribute < countof(meanings) ? &meanings[attribute] : NULL;
}

static inline bool chip_has_memory(const struct memory_attribute *attribute)
{
    return attribute->substance != (runtime.chip->family->has_hbm ? MEMORY_DDR : MEMORY_HBM);
}
