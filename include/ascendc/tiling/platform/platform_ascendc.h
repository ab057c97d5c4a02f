// What host code asks about the chip when it works out a kernel's tiling.
#pragma once

#include <cstdint>

#include "belay/kernel_library.h"

namespace platform_ascendc
{

enum class CoreMemType {
    L0_A,
    L0_B,
    L0_C,
    L1,
    L2,
    UB,
    HBM,
};

class PlatformAscendC
{
public:
    uint32_t GetCoreNumAic() const { return chip.cube_cores; }
    uint32_t GetCoreNumAiv() const { return chip.vector_cores; }
    uint32_t GetLibApiWorkSpaceSize() const { return chip.system_workspace_size; }

    // Where cube and vector units are separate cores, a plain kernel runs on the vector ones.
    uint32_t GetCoreNum() const
    {
        return chip.vector_cores > chip.cube_cores ? chip.vector_cores : chip.cube_cores;
    }

    void GetCoreMemSize(const CoreMemType &type, uint64_t &size) const
    {
        size = type >= CoreMemType::L0_A && type <= CoreMemType::HBM
                   ? chip.memory_size[static_cast<int>(type)]
                   : 0;
    }

private:
    friend class PlatformAscendCManager;
    belay_platform chip;
};

class PlatformAscendCManager
{
public:
    // Null for an unknown chip. The object lives as long as the process.
    static PlatformAscendC *GetInstance(const char *soc = nullptr)
    {
        static_assert(sizeof(PlatformAscendC) == sizeof(belay_platform), "it is only a view");
        return reinterpret_cast<PlatformAscendC *>(belay_find_platform(soc));
    }
};

} // namespace platform_ascendc
