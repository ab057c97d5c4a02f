/* Reading back a timeline. What these return lasts until the test ends. */
#pragma once

#include <jansson.h>
#include <stddef.h>

/* The events of the one file that matches `pattern`, which must be strict JSON. */
json_t *read_timeline(const char *pattern);

size_t count_files(const char *pattern);

/* The `nth` event, from 0, with that phase and name; or NULL. */
json_t *find_event(const json_t *events, const char *phase, const char *name, size_t nth);
size_t count_events(const json_t *events, const char *phase, const char *name);

double number_of(const json_t *event, const char *key);
const char *text_of(const json_t *event, const char *key);

/* The name of the slice in which `event` lies, on its track; or NULL. */
const char *enclosing_slice(const json_t *events, const json_t *event);

/* The name given to the event's track. */
const char *track_name(const json_t *events, const json_t *event);
