/* Running the user's command. */
#pragma once

#include <stdnoreturn.h>

/* Becomes the command, so its status and signals need no passing on. */
noreturn void run_command(char **command);

/*
 * Runs the command as a child and ends as it did, but with status 66 if the checker found an error
 * in any process below it: a script may well ignore the status of the program that had the error.
 */
noreturn void run_checked(char **command);
