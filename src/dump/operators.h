/* Dumps of the tensors and arguments of aclnn operators, made as each one runs. */
#pragma once

/* From now on operators are dumped, whenever the settings say so. */
void dump_operators_listen(void);
