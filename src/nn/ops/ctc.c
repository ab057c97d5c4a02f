/*
 * Connectionist temporal classification. A target of S labels has 2S + 1 states, in which blanks
 * surround the labels. alpha[t][s] is the log of the probability of reaching state s at step t, and
 * beta[t][s] of finishing from there; both include step t itself. A row is one sequence.
 */
#include "operators/ctc.h"

#include <inttypes.h>
#include <math.h>

#include "nn/base/layer_rules.h"
#include "tensor/copy.h"
#include "tensor/rows.h"

struct ctc_pass {
    const struct ctc_arguments *a;
    const int64_t *targets, *starts; /* of each sequence's labels */
    int64_t classes, pitch;          /* of alpha */
};

struct path {
    const int64_t *labels;
    int64_t blank, states, steps;
};

static struct path path_of(const struct ctc_pass *pass, int64_t sequence)
{
    return (struct path){pass->targets + pass->starts[sequence], pass->a->blank,
                         2 * pass->a->targetlengths.values[sequence] + 1,
                         pass->a->inputLengths.values[sequence]};
}

static int64_t class_of(const struct path *path, int64_t state)
{
    return state % 2 ? path->labels[state / 2] : path->blank;
}

static double log_add(double a, double b)
{
    const double most = a > b ? a : b, least = a > b ? b : a;
    return least == -INFINITY ? most : most + log1p(exp(least - most));
}

/* One step forwards (`way` 1) or backwards (-1), from the values `before`, or NULL at the start. */
static void advance(const struct path *path, double *now, const double *before, const double *logs,
                    int way)
{
    for (int64_t done = 0; done < path->states; done++) {
        const int64_t s = way > 0 ? done : path->states - 1 - done;
        double sum = before ? before[s] : done < 2 ? 0 : -INFINITY;
        if (before && done >= 1)
            sum = log_add(sum, before[s - way]);
        if (before && done >= 2 && class_of(path, s) != class_of(path, s - 2 * way))
            sum = log_add(sum, before[s - 2 * way]);
        now[s] = sum + logs[class_of(path, s)];
    }
}

static void loss_row(const struct row *row)
{
    const struct ctc_pass *pass = row->context;
    const struct path path = path_of(pass, row->index);
    const double *logs = row->in[0], *last = NULL;
    double *alpha = row->out[1];
    for (int64_t i = 0; i < row->length / pass->classes * pass->pitch; i++)
        alpha[i] = -INFINITY;
    for (int64_t t = 0; t < path.steps; last = alpha + t++ * pass->pitch)
        advance(&path, alpha + t * pass->pitch, last, logs + t * pass->classes, 1);
    const int64_t end = path.states - 1;
    *(double *)row->out[0] = last  ? -log_add(last[end], end ? last[end - 1] : -INFINITY)
                             : end ? INFINITY
                                   : 0;
}

static void gradient_row(const struct row *row)
{
    const struct ctc_pass *pass = row->context;
    const struct path path = path_of(pass, row->index);
    const double loss = *(const double *)row->in[2], gradient = *(const double *)row->in[3];
    double *betas = row->scratch, *later = NULL;
    for (int64_t i = 0; i < row->length; i++)
        ((double *)row->out[0])[i] = 0;
    for (int64_t t = pass->a->zeroInfinity && loss == INFINITY ? 0 : path.steps; t--;) {
        const double *logs = (const double *)row->in[0] + t * pass->classes;
        const double *alpha = (const double *)row->in[1] + t * pass->pitch;
        double *beta = betas + t % 2 * path.states,
               *out = (double *)row->out[0] + t * pass->classes;
        advance(&path, beta, later, logs, -1);
        later = beta;
        for (int64_t c = 0; c < pass->classes; c++)
            out[c] = -INFINITY;
        for (int64_t s = 0; s < path.states; s++)
            out[class_of(&path, s)] = log_add(out[class_of(&path, s)], alpha[s] + beta[s]);
        for (int64_t c = 0; c < pass->classes; c++)
            out[c] = (exp(logs[c]) - exp(out[c] + loss - logs[c])) * gradient;
    }
}

/* Finds where the labels of each sequence start, and checks them. */
static void read_targets(struct job *job, struct ctc_pass *pass)
{
    const struct ctc_arguments *a = pass->a;
    const struct ints lengths = a->targetlengths;
    int64_t *starts = job_allocate(job, lengths.count, sizeof(*starts));
    pass->starts = starts;
    pass->targets = copy_to_array(job, *a->targets, ACL_INT64);
    for (int64_t n = 0, start = 0; n < lengths.count && !job->failed; n++) {
        starts[n] = start;
        for (int64_t i = start; i < start + lengths.values[n]; i++) {
            if (pass->targets[i] < 0 || pass->targets[i] >= pass->classes)
                job_fail(job,
                         "targets[%" PRId64 "] is %" PRId64 ", but there are %" PRId64 " classes",
                         i, pass->targets[i], pass->classes);
        }
        start += a->targets->rank == 2 ? a->targets->dims[1] : lengths.values[n];
    }
}

static struct view by_sequences(const struct view *view)
{
    return view->rank == 3 ? view_move(*view, 1, 0) : *view;
}

static void run_ctc(struct job *job)
{
    const struct ctc_arguments *a = job->arguments;
    const struct view *loss = a->negLogLikelihoodOut, *alpha = a->logAlphaOut;
    struct ctc_pass pass = {
        .a = a, .classes = view_dim(a->logProbs, -1), .pitch = view_dim(alpha, -1)};
    read_targets(job, &pass);
    const struct view logs = by_sequences(a->logProbs), out = by_sequences(a->out);
    const aclDataType as = ACL_DOUBLE;
    if (view_present(a->gradOut))
        rows_run(job, &(struct rows){.count = a->inputLengths.count,
                                     .compute = gradient_row,
                                     .context = &pass,
                                     .scratch_size = 2 * pass.pitch * sizeof(double),
                                     .in = ROWS_OPERANDS({&logs, as}, {alpha, as}, {loss, as},
                                                         {a->gradOut, as}),
                                     .out = ROWS_OPERANDS({&out, as})});
    else
        rows_run(job, &(struct rows){.count = a->inputLengths.count,
                                     .compute = loss_row,
                                     .context = &pass,
                                     .in = ROWS_OPERANDS({&logs, as}),
                                     .out = ROWS_OPERANDS({loss, as}, {alpha, as})});
}

job_function *plan_ctc(struct plan *plan, struct ctc_arguments *a)
{
    require_rank(plan, a->logProbs, 2, 3);
    require_rank(plan, a->targets, 1, 2);
    const int64_t steps = view_dim(a->logProbs, 0), classes = view_dim(a->logProbs, -1);
    const int64_t sequences = a->logProbs->rank == 3 ? a->logProbs->dims[1] : 1;
    const struct ints lengths = a->targetlengths;
    REQUIRE(plan, a->blank >= 0 && a->blank < classes,
            "blank is %" PRId64 ", but there are %" PRId64 " classes", a->blank, classes);
    REQUIRE(plan, a->inputLengths.count == sequences && lengths.count == sequences,
            "%s and %s must each have %" PRId64 " values", a->inputLengths.name, lengths.name,
            sequences);
    require_ints_within(plan, a->inputLengths, 0, steps);
    require_ints_within(plan, lengths, 0, min64(view_dim(a->targets, -1), ATTRIBUTE_MAX));
    int64_t longest = 0, total = 0;
    for (int64_t n = 0; n < lengths.count && plan_ok(plan); n++) {
        longest = max64(longest, lengths.values[n]);
        total += lengths.values[n];
    }
    require_shape(plan, a->targets,
                  a->targets->rank == 2 ? &SHAPE(sequences, a->targets->dims[1]) : &SHAPE(total));
    REQUIRE_SHAPES(plan, &SHAPE(sequences), a->negLogLikelihoodOut, a->gradOut);
    /* Hardware pads the states to a multiple of 8. */
    const int64_t states = 2 * longest + 1;
    const bool padded = view_dim(a->logAlphaOut, -1) != states;
    require_shape(plan, a->logAlphaOut,
                  &SHAPE(sequences, steps, padded ? divide_up(states, 8) * 8 : states));
    require_shape(plan, a->out, a->logProbs);
    return run_ctc;
}
