#pragma once

/* If the program runs under ThreadSanitizer, adds the observer that keeps it informed. */
void user_tsan_start(void);
