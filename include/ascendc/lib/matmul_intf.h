#pragma once

#include "../library/stop.h"

BELAY_NO_CUBE
