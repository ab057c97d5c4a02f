// Kernels include this for their host side, and use nothing from it. Its logging calls are absent.
#pragma once
