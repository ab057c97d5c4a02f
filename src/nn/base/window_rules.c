#include "nn/base/window_rules.h"

#include <inttypes.h>

static void check_array(struct plan *plan, struct ints ints, int rank, int64_t least, bool sides)
{
    REQUIRE(plan, ints.count <= 1 || ints.count == rank || (sides && ints.count == 2L * rank),
            "%s has %" PRId64 " values for %d spatial dimensions", ints.name, ints.count, rank);
    require_ints_within(plan, ints, least, ATTRIBUTE_MAX);
}

static int64_t value_for(struct ints ints, int index, int64_t otherwise)
{
    return ints.count ? ints.values[index % ints.count] : otherwise;
}

static int64_t output_size(const struct window_axis *axis, const struct window_arguments *arguments)
{
    const int64_t reach = axis->dilation * (axis->kernel - 1) + 1;
    const int64_t padding = axis->before + axis->after;
    if (arguments->transposed)
        return (axis->input - 1) * axis->stride - padding + reach;
    const int64_t room = axis->input + padding - reach;
    if (!arguments->round_up)
        return room < 0 ? 0 : room / axis->stride + 1;
    if (room <= -axis->stride)
        return 0;
    const int64_t last = divide_up(room, axis->stride);
    return last * axis->stride >= axis->input + axis->before ? last : last + 1;
}

struct window window_of_one_cell(int rank)
{
    const struct window_axis unit = {
        .input = 1, .output = 1, .kernel = 1, .stride = 1, .dilation = 1};
    return (struct window){rank, {unit, unit, unit}, 1, 1, 1};
}

struct window require_window(struct plan *plan, const struct view *input,
                             const struct window_arguments *arguments)
{
    const int rank = arguments->rank;
    struct window window = window_of_one_cell(rank);
    REQUIRE(plan, input->format != ACL_FORMAT_NHWC && input->format != ACL_FORMAT_NDHWC,
            "%s has its channels last, but this operator needs them first", input->name);
    REQUIRE(plan, arguments->kernel.count, "%s is empty", arguments->kernel.name);
    check_array(plan, arguments->kernel, rank, 1, false);
    check_array(plan, arguments->stride, rank, 1, false);
    check_array(plan, arguments->dilation, rank, 1, false);
    check_array(plan, arguments->padding, rank, 0, true);
    check_array(plan, arguments->output_padding, rank, 0, false);
    for (int i = 0; i < rank && plan_ok(plan); i++) {
        struct window_axis *axis = &window.axes[WINDOW_MAX_RANK - rank + i];
        *axis = (struct window_axis){.input = view_dim(input, i - rank),
                                     .kernel = value_for(arguments->kernel, i, 1),
                                     .stride = value_for(arguments->stride, i, 1),
                                     .dilation = value_for(arguments->dilation, i, 1),
                                     .before = value_for(arguments->padding, i, 0),
                                     .after = value_for(arguments->padding, i + rank, 0)};
        if (!REQUIRE(plan, axis->input && axis->input <= ATTRIBUTE_MAX,
                     "%s has a spatial dimension of size %" PRId64, input->name, axis->input))
            break;
        axis->output = output_size(axis, arguments) + value_for(arguments->output_padding, i, 0);
        REQUIRE(plan, axis->output > 0,
                "the window does not fit spatial dimension %d of %s, which has size %" PRId64, i,
                input->name, axis->input);
        if (arguments->transposed) {
            const int64_t positions = axis->input;
            axis->input = axis->output;
            axis->output = positions;
        }
        REQUIRE(
            plan,
            !__builtin_mul_overflow(window.input_count, axis->input, &window.input_count) &&
                !__builtin_mul_overflow(window.output_count, axis->output, &window.output_count) &&
                !__builtin_mul_overflow(window.taps, axis->kernel, &window.taps) &&
                window.taps <= ATTRIBUTE_MAX,
            "the window is too large");
    }
    return window;
}

struct window require_resizing(struct plan *plan, const struct view *input, int rank,
                               struct ints sizes, int64_t least)
{
    struct window window = window_of_one_cell(rank);
    REQUIRE(plan, sizes.count == rank, "%s has %" PRId64 " values, but needs %d", sizes.name,
            sizes.count, rank);
    require_ints_within(plan, sizes, least, ATTRIBUTE_MAX);
    for (int i = 0; i < rank && plan_ok(plan); i++) {
        struct window_axis *axis = &window.axes[WINDOW_MAX_RANK - rank + i];
        axis->input = view_dim(input, i - rank);
        axis->output = sizes.values[i];
        window.input_count *= axis->input;
        REQUIRE(plan, axis->input && axis->input <= ATTRIBUTE_MAX,
                "%s has a spatial dimension of size %" PRId64, input->name, axis->input);
        REQUIRE(plan,
                !__builtin_mul_overflow(window.output_count, axis->output, &window.output_count),
                "%s is too large", sizes.name);
    }
    return window;
}

bool require_output_planes(struct plan *plan, const struct view *view, const struct window *window,
                           struct view input)
{
    if (!plan_ok(plan))
        return false;
    input.rank -= window->rank;
    const struct view shape = window_output_shape(window, input);
    return require_shape(plan, view, &shape) && require_rank(plan, view, shape.rank, shape.rank);
}
