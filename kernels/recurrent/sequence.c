#include "kernels/recurrent/sequence.h"

#include "kernels/ops.h"

#include <math.h>

static size_t direction_count(const nn_recurrence *form)
{
    return form->span == NN_TWO_DIRECTIONS ? 2 : 1;
}

int nn_observed_input(const nn_op *op, size_t output)
{
    if (op == &nn_op_stacked_rnn || op == &nn_op_stacked_gru || op == &nn_op_stacked_lstm)
        return output == 0 ? (int)op->inputs.max - 1 : -1;
    if (op->run != nn_run_sequence)
        return -1;
    const nn_recurrence *form = op->detail;
    if (form->span == NN_ONE_STEP || output >= direction_count(form))
        return -1;
    return (int)(op->inputs.max - direction_count(form) + output);
}

nn_direction nn_direction_of(const nn_op *op, const nn_params *params, const nn_tensor *const *in,
                             nn_tensor *const *out, size_t index)
{
    const nn_recurrence *form = op->detail;
    const nn_cell *cell = form->cell;
    size_t output = params->recurrent.merge_outputs ? 0 : index;
    int observed = nn_observed_input(op, output);
    nn_direction d = {
        .block = in + 1 + index * cell->block_size,
        .x = in[0],
        .observed = observed < 0 ? NULL : in[observed],
        .y = out[output],
        .next_states = out + direction_count(form) + index * cell->states,
        .backward = index == 1,
    };
    if (form->span != NN_TWO_DIRECTIONS)
        return d;

    const nn_tensor *const *aux = in + 1 + 2 * cell->block_size;
    d.aux_weights = aux + 1 + index * cell->gates;
    if (!*aux || nn_count(*aux) == 0)
        return d;
    if (d.aux_weights[cell->gates - 1])
        d.aux = *aux;
    else if (d.backward)
        d.x = *aux;
    return d;
}

static nn_status check_rows(nn_setup *s, const nn_tensor *t, const char *what)
{
    if (!t)
        return NN_OK;
    nn_shape shape = s->in[0]->shape;
    shape.dim[shape.rank - 1] = nn_last_dim(t);
    NN_REQUIRE(s, nn_same_shape(&t->shape, &shape), "%s has shape %s, which does not match %s",
               what, nn_shape_text(&t->shape).text, nn_shape_text(&s->in[0]->shape).text);
    return nn_require_type(s, t, NN_NUMBERS, what);
}

static nn_status prepare_states(nn_setup *s, const nn_direction *d, size_t batch,
                                const size_t *sizes)
{
    static const char *const names[] = {"the output state", "the cell state"};
    const nn_cell *cell = ((const nn_recurrence *)s->op->detail)->cell;
    for (size_t k = 0; k < cell->states && k < NN_MAX_CELL_STATES; k++) {
        const nn_tensor *state = d->block[cell->first_state + k];
        NN_REQUIRE(s, state, "%s is missing", names[k]);
        NN_REQUIRE(s, sizes[k] > 0, "the cell has no units");
        NN_REQUIRE(s, nn_count(state) % sizes[k] == 0 && nn_count(state) / sizes[k] == batch,
                   "%s has shape %s, not [%zu,%zu]", names[k], nn_shape_text(&state->shape).text,
                   batch, sizes[k]);
        NN_TRY(nn_require_type(s, state, NN_NUMBERS, names[k]));
        NN_TRY(nn_set_output(s, (size_t)(d->next_states - s->out) + k, state->shape));
    }
    return NN_OK;
}

/* The longest vector that meets a matrix. */
static size_t longest_vector(const nn_direction *d, const size_t *sizes)
{
    size_t longest = nn_last_dim(d->x);
    if (d->aux && nn_last_dim(d->aux) > longest)
        longest = nn_last_dim(d->aux);
    for (size_t k = 0; k < NN_MAX_CELL_STATES; k++)
        longest = sizes[k] > longest ? sizes[k] : longest;
    return longest;
}

static nn_status prepare_direction(nn_setup *s, const nn_direction *d, size_t batch, size_t *sizes)
{
    const nn_cell *cell = ((const nn_recurrence *)s->op->detail)->cell;
    NN_REQUIRE(s, d->y, "the backward output is missing");
    NN_TRY(check_rows(s, d->x, "the auxiliary input"));
    NN_TRY(check_rows(s, d->aux, "the auxiliary input"));
    NN_REQUIRE(s, nn_last_dim(d->x) > 0, "the input has no features");
    NN_TRY(cell->check(s, d, sizes));
    NN_TRY(prepare_states(s, d, batch, sizes));

    size_t longest = longest_vector(d, sizes);
    for (size_t k = 0; k < 2 + cell->states + cell->gates; k++)
        NN_TRY(nn_reserve(s, longest, sizeof(nn_real)));
    return nn_reserve(s, longest, sizeof(int16_t));
}

static nn_status set_sequence_outputs(nn_setup *s, const nn_sequence *sequence, size_t directions)
{
    bool merged = directions == 2 && s->params->recurrent.merge_outputs;
    NN_REQUIRE(s, !merged || !s->out[1], "merged directions have only one output");
    for (size_t k = 0; k < (merged ? 1 : directions); k++) {
        nn_shape y = s->in[0]->shape;
        y.dim[y.rank - 1] =
            sequence->state_sizes[k][0] + (merged ? sequence->state_sizes[1][0] : 0);
        NN_TRY(nn_set_output(s, k, y));
        int slot = nn_observed_input(s->op, k);
        const nn_tensor *observed = slot < 0 ? NULL : s->in[slot];
        NN_REQUIRE(s, !observed || nn_same_shape(&observed->shape, &y),
                   "the observed output does not have shape %s", nn_shape_text(&y).text);
        NN_TRY(nn_require_type(s, observed, NN_NUMBERS, "the observed output"));
    }
    return NN_OK;
}

nn_status nn_prepare_sequence(nn_setup *s)
{
    const nn_recurrence *form = s->op->detail;
    const nn_shape *x = &s->in[0]->shape;
    int rank = form->span == NN_ONE_STEP ? 2 : 3;
    NN_REQUIRE(s, x->rank == rank, "the input has rank %d, not %d", x->rank, rank);

    nn_sequence *sequence;
    NN_NEW(s->arena, s->error, sequence, 1);
    sequence->time_major = rank == 3 && s->params->recurrent.time_major;
    sequence->batch = x->dim[sequence->time_major];
    sequence->steps = rank == 3 ? x->dim[!sequence->time_major] : 1;

    size_t directions = direction_count(form);
    for (size_t k = 0; k < directions; k++) {
        nn_direction d = nn_direction_of(s->op, s->params, s->in, s->out, k);
        nn_status status = prepare_direction(s, &d, sequence->batch, sequence->state_sizes[k]);
        if (status != NN_OK)
            return d.backward ? nn_error_within(s->error, "backward cell") : status;
    }
    s->state = sequence;
    s->units = directions * sequence->batch;
    return set_sequence_outputs(s, sequence, directions);
}

static nn_cell_memory carve_memory(void *spare, const nn_cell *cell, const nn_direction *d,
                                   const size_t *sizes)
{
    nn_cell_memory m = {0};
    m.x = nn_carve_vector(&spare, nn_last_dim(d->x));
    m.aux = nn_carve_vector(&spare, d->aux ? nn_last_dim(d->aux) : 0);
    for (size_t k = 0; k < cell->states; k++)
        m.state[k] = nn_carve_vector(&spare, sizes[k]);
    m.sums = nn_carve_vector(&spare, cell->gates * sizes[cell->states - 1]).at;
    m.steps = spare;
    return m;
}

/* A back end may keep its state in the tensors' format between steps, or more exactly. */
static void allow_for_storage(const nn_math *math, nn_type type, nn_vector state)
{
    if (math->mode != NN_MATH_SHADOW)
        return;
    nn_format format = type == NN_F16    ? NN_FORMAT_F16
                       : type == NN_BF16 ? NN_FORMAT_BF16
                                         : math->rules.precision;
    double unit = nn_unit_roundoff(format, math->rules.results);
    for (size_t i = 0; i < state.size; i++)
        state.at[i].error += unit * fabs(state.at[i].value);
}

static void run_item(const nn_call *c, const nn_direction *d, size_t item)
{
    const nn_cell *cell = ((const nn_recurrence *)c->op->detail)->cell;
    const nn_sequence *sequence = c->state;
    nn_cell_memory m = carve_memory(c->scratch, cell, d, sequence->state_sizes[d->backward]);
    size_t width = nn_last_dim(d->y), column = d->backward ? width - m.state[0].size : 0;

    for (size_t k = 0; k < cell->states; k++)
        nn_load_vector(m.state[k], d->block[cell->first_state + k], item * m.state[k].size);
    for (size_t done = 1; done <= sequence->steps; done++) {
        size_t row =
            nn_sequence_row(sequence, item, d->backward ? sequence->steps - done : done - 1);
        nn_load_vector(m.x, d->x, row * m.x.size);
        nn_load_vector(m.aux, d->aux, row * m.aux.size);
        cell->step(c, d, &m);
        nn_store_vector(c->math, m.state[0], d->y, row * width + column);
        if (done == sequence->steps)
            break;
        if (d->observed)
            nn_load_vector(m.state[0], d->observed, row * width + column);
        for (size_t k = 0; k < cell->states; k++)
            allow_for_storage(c->math, d->block[cell->first_state + k]->type, m.state[k]);
    }
    for (size_t k = 0; k < cell->states; k++)
        nn_store_vector(c->math, m.state[k], d->next_states[k], item * m.state[k].size);
}

nn_status nn_run_sequence(const nn_call *c, size_t begin, size_t end)
{
    const nn_sequence *sequence = c->state;
    for (size_t unit = begin; unit < end; unit++) {
        nn_direction d = nn_direction_of(c->op, c->params, c->in, c->out, unit / sequence->batch);
        run_item(c, &d, unit % sequence->batch);
    }
    return NN_OK;
}
