#include "reader.h"

#include <glob.h>
#include <string.h>

#include "support/harness.h"

json_t *read_timeline(const char *pattern)
{
    static json_t *kept;
    glob_t found;
    json_error_t error;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    json_t *root = json_load_file(found.gl_pathv[0], JSON_REJECT_DUPLICATES, &error);
    globfree(&found);
    if (!root)
        fail_msg("%s, line %d: %s", pattern, error.line, error.text);
    kept = kept ? kept : json_array();
    json_array_append_new(kept, root);
    return json_object_get(root, "traceEvents");
}

size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
    globfree(&found);
    return count;
}

static const json_t *member(const json_t *event, const char *key)
{
    const json_t *value = json_object_get(event, key);
    return value ? value : json_object_get(json_object_get(event, "args"), key);
}

double number_of(const json_t *event, const char *key)
{
    assert_true(json_is_number(member(event, key)));
    return json_number_value(member(event, key));
}

const char *text_of(const json_t *event, const char *key)
{
    assert_true(json_is_string(member(event, key)));
    return json_string_value(member(event, key));
}

json_t *find_event(const json_t *events, const char *phase, const char *name, size_t nth)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (strcmp(text_of(event, "ph"), phase) == 0 && strcmp(text_of(event, "name"), name) == 0 &&
            nth-- == 0)
            return event;
    }
    return NULL;
}

size_t count_events(const json_t *events, const char *phase, const char *name)
{
    size_t count = 0;
    while (find_event(events, phase, name, count))
        count++;
    return count;
}

const char *enclosing_slice(const json_t *events, const json_t *event)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *slice = json_array_get(events, i);
        if (strcmp(text_of(slice, "ph"), "X") != 0 ||
            number_of(slice, "tid") != number_of(event, "tid"))
            continue;
        double offset = number_of(event, "ts") - number_of(slice, "ts");
        if (offset >= 0 && offset <= number_of(slice, "dur"))
            return text_of(slice, "name");
    }
    return NULL;
}

const char *track_name(const json_t *events, const json_t *event)
{
    const json_t *naming;
    for (size_t i = 0; (naming = find_event(events, "M", "thread_name", i)); i++)
        if (number_of(naming, "tid") == number_of(event, "tid"))
            return text_of(json_object_get(naming, "args"), "name");
    return "";
}
