/* The chip's parameters, as text. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "acl/acl_platform.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

/* Nominal figures that nothing else in Belay uses, since it has no timing model. */
static const struct core_design {
    unsigned npu_arch;
    const char *version;
    unsigned megahertz, bias_table_bytes;
} designs[] = {
    {DAV_2002, "AIC-M-200", 1080, 0},
    {DAV_2201, "AIC-C-220", 1800, 1024},
    {DAV_3510, "AIC-C-310", 1650, 4096},
};

/* The vector instructions behind the kernel library's element-wise operations. */
static const struct {
    const char *names, *types;
} instructions[] = {
    {" vadd vsub vmul vmax vmin vadds vmuls vmaxs vmins ", "float16,float32,int16,int32"},
    {" vdiv vmla vmadd vaddrelu vsubrelu vlrelu vaxpy vexp vln vabs vsqrt vrsqrt vrec ",
     "float16,float32"},
    {" vrelu ", "float16,float32,int32"},
    {" vand vor vnot ", "int16,uint16"},
    {" vshl vshr ", "int16,uint16,int32,uint32"},
};

static aclError give_text(const char *text, char *value, uint32_t room)
{
    if (!value)
        return fail_null(value);
    if (strlen(text) >= room)
        return fail(ACL_ERROR_INVALID_PARAM, "maxLen is %u; the answer needs %zu bytes", room,
                    strlen(text) + 1);
    memcpy(value, text, strlen(text) + 1);
    return ACL_SUCCESS;
}

aclError aclplatformGetDeviceInfo(aclplatformDevInfo infoType, char *value, uint32_t maxLen)
{
    const struct chip *chip = runtime.chip;
    const struct chip_family *family = chip->family;
    const struct core_design *design = designs;
    while (design->npu_arch != family->npu_arch && design + 1 < designs + countof(designs))
        design++;

    const struct {
        uint64_t number;
        const char *text;
    } answers[] = {
        [ACL_PLATFORM_AICORE_CNT] = {.number = chip->ai_cores},
        [ACL_PLATFORM_AICORE_UB_SIZE] = {.number = family->ub_bytes},
        [ACL_PLATFORM_CUBE_CORE_CNT] = {.number = chip->ai_cores},
        [ACL_PLATFORM_VECTOR_CORE_CNT] = {.number = chip->vector_cores},
        [ACL_PLATFORM_L2_SIZE] = {.number = chip->l2_bytes},
        [ACL_PLATFORM_MEMORY_SIZE] = {.number = runtime.device_memory},
        [ACL_PLATFORM_CUBE_FREQ] = {.number = design->megahertz},
        [ACL_PLATFORM_VEC_FREQ] = {.number = design->megahertz},
        [ACL_PLATFORM_BT_SIZE] = {.number = design->bias_table_bytes},
        [ACL_PLATFORM_L0_A_SIZE] = {.number = family->l0a_bytes},
        [ACL_PLATFORM_L0_B_SIZE] = {.number = family->l0b_bytes},
        [ACL_PLATFORM_L0_C_SIZE] = {.number = family->l0c_bytes},
        [ACL_PLATFORM_L1_SIZE] = {.number = family->l1_bytes},
        [ACL_PLATFORM_SOC_VERSION] = {.text = chip->name},
        [ACL_PLATFORM_AIC_VERSION] = {.text = design->version},
        [ACL_PLATFORM_NPU_ARCH] = {.number = family->npu_arch},
        [ACL_PLATFORM_MEMORY_TYPE] = {.text = family->has_hbm ? "HBM" : "DDR"},
    };
    if ((unsigned)infoType >= countof(answers))
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclplatformDevInfo", infoType);
    char digits[24];
    snprintf(digits, sizeof(digits), "%" PRIu64, answers[infoType].number);
    return give_text(answers[infoType].text ? answers[infoType].text : digits, value, maxLen);
}

aclError aclplatformGetInstructionInfo(aclplatformCoreType type, const char *instruction,
                                       char *value, uint32_t maxLen)
{
    static const char prefix[] = "Intrinsic_";
    if (!instruction)
        return fail_null(instruction);
    if (type != ACL_PLATFORM_CORE_TYPE_AI_CORE && type != ACL_PLATFORM_CORE_TYPE_VECTOR_CORE)
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclplatformCoreType", type);

    char word[32];
    bool prefixed = strncmp(instruction, prefix, strlen(prefix)) == 0;
    snprintf(word, sizeof(word), " %.24s ", instruction + (prefixed ? strlen(prefix) : 0));
    for (size_t i = 0; i < countof(instructions); i++)
        if (strstr(instructions[i].names, word))
            return give_text(instructions[i].types, value, maxLen);
    return fail(ACL_ERROR_INVALID_PARAM,
                "\"%s\" is unknown; Belay describes only element-wise vector instructions, such as "
                "Intrinsic_vadd",
                instruction);
}
