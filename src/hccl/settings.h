/* A communicator's settings, from the environment and an HcclCommConfig. */
#pragma once

#include "comm/communicator.h"

#define fail_null_hccl(parameter) fail(HCCL_E_PTR, "%s is NULL", #parameter)

/* `config` may be NULL. The name is empty unless it gives one. */
aclError settings_read(const HcclCommConfig *config, struct comm_settings *out);

/* HCCL_IF_BASE_PORT, or its default. */
aclError settings_base_port(uint16_t *out);
