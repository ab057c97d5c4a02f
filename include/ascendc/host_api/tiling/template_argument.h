// These lists tell the vendor's operator build which instances of a template kernel to make. Here a
// launch makes the instance that it names, so they vanish.
#pragma once

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
