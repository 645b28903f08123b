#include "validate/diff/explain/pattern.h"

#include "validate/diff/explain/causes/extent.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const nn_estimate *estimate;
    const nn_tensor *actual;
    bool *is_wrong;
    size_t wrong, not_finite, first;
    double max;
    char *text;
    size_t size;
} error_map;

static void say_more(error_map *m, const char *format, ...) NN_PRINTF(2, 3);
static void say_more(error_map *m, const char *format, ...)
{
    size_t used = strlen(m->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(m->text + used, m->size - used, format, arguments);
    va_end(arguments);
}

static double error_at(const error_map *m, size_t i)
{
    return nn_stored_at(m->actual, i) - nn_clamped_at(m->estimate, i);
}

static void mark_errors(error_map *m)
{
    const nn_estimate *e = m->estimate;
    for (size_t i = e->count; i-- > 0;) {
        double error = fabs(error_at(m, i));
        m->is_wrong[i] = nn_is_outside(e, i, nn_stored_at(m->actual, i));
        if (!m->is_wrong[i])
            continue;
        m->wrong++;
        m->first = i;
        m->not_finite += isfinite(nn_stored_at(m->actual, i)) ? 0U : 1U;
        m->max = isfinite(error) && error > m->max ? error : m->max;
    }
}

static bool say_border(error_map *m)
{
    const nn_shape *shape = &m->estimate->like.shape;
    if (shape->rank != 4)
        return false;
    size_t rows = shape->dim[1], columns = shape->dim[2], depth = 0;
    for (size_t i = 0; i < m->estimate->count; i += shape->dim[3]) {
        size_t row = i / shape->dim[3] / columns % rows, column = i / shape->dim[3] % columns;
        size_t down = row < rows - row ? row : rows - 1 - row;
        size_t across = column < columns - column ? column : columns - 1 - column;
        size_t inward = (down < across ? down : across) + 1;
        depth = inward > depth && memchr(m->is_wrong + i, true, shape->dim[3]) ? inward : depth;
    }
    if (depth * 4 > rows || depth * 4 > columns)
        return false;
    say_more(m, ", only on the border");
    if (depth > 1)
        say_more(m, " (%zu cells deep)", depth);
    return true;
}

/* Says so if the errors keep to some positions of an axis. Scattered ones miss some by chance. */
static void say_extent(error_map *m, const nn_shape *shape, int axis, const char *noun,
                       nn_arena *arena)
{
    nn_extent extent;
    char text[128];
    if (!nn_find_extent(shape, axis, m->is_wrong, arena, &extent) || extent.hit == extent.length ||
        m->wrong < 3 * extent.hit)
        return;
    nn_describe_extent(&extent, noun, text, sizeof text);
    if (2 * extent.hit <= extent.length || !strstr(text, " of "))
        say_more(m, ", only in %s", text);
}

static void say_extents(error_map *m, const nn_layer_call *call, size_t output, nn_arena *arena)
{
    nn_shape shape = m->estimate->like.shape;
    const char *names[NN_MAX_RANK];
    int heads = call && call->node ? call->node->params.attention.heads : 0;
    nn_name_axes(call, output, shape.rank, names);
    if (shape.rank == 3 && heads > 1 && shape.dim[2] % (size_t)heads == 0) {
        shape = NN_SHAPE(shape.dim[0], shape.dim[1], (size_t)heads, shape.dim[2] / (size_t)heads);
        names[2] = "head";
        names[3] = "head channel";
    }
    bool has_border =
        m->wrong >= 4 && shape.rank == 4 && strcmp(names[1], "row") == 0 && say_border(m);
    for (int axis = 0; axis < shape.rank; axis++)
        if (!has_border || axis == 0 || axis == 3)
            say_extent(m, &shape, axis, names[axis], arena);
}

/* Of the ways to choose the wrong values, wrong + 1 take the lowest and the highest inputs. */
static bool are_extremes_by_chance(const error_map *m)
{
    double chance = (double)m->wrong + 1;
    for (size_t k = 0; k < m->wrong; k++)
        chance *= (double)(k + 1) / (double)(m->estimate->count - k);
    return chance > 0.01;
}

/* For a function of one input: the inputs that go wrong, if no right value has one among them. */
static void say_inputs(error_map *m, const nn_layer_call *call)
{
    const nn_tensor *x = call && call->layer->in.count > 0 ? call->inputs[0] : NULL;
    if (!x || !x->data || nn_count(x) != m->estimate->count || 2 * m->wrong > m->estimate->count ||
        !call->node || call->node->op->accumulator_at)
        return;
    nn_bounds wrong = {INFINITY, -INFINITY}, right = wrong;
    for (size_t i = 0; i < m->estimate->count; i++) {
        nn_bounds *b = m->is_wrong[i] ? &wrong : &right;
        *b = (nn_bounds){fmin(b->low, nn_real_at(x, i).value),
                         fmax(b->high, nn_real_at(x, i).value)};
    }
    size_t wrong_within = 0, right_within = 0;
    for (size_t i = 0; i < m->estimate->count; i++) {
        double value = nn_real_at(x, i).value;
        wrong_within += m->is_wrong[i] && value >= right.low && value <= right.high;
        right_within += !m->is_wrong[i] && value >= wrong.low && value <= wrong.high;
    }
    bool are_extremes = wrong_within == 0 && !are_extremes_by_chance(m);
    if (are_extremes && wrong.low < right.low && wrong.high > right.high)
        say_more(m, ", exactly where the input is below %.9g or above %.9g", right.low, right.high);
    else if (are_extremes)
        say_more(m, ", exactly where the input is %s %.9g",
                 wrong.low < right.low ? "below" : "above",
                 wrong.low < right.low ? right.low : right.high);
    else if (m->wrong >= 4 && right_within <= 2 * m->wrong &&
             2 * (right_within + m->wrong) <= m->estimate->count)
        say_more(m, ", only where the input is from %.9g to %.9g", wrong.low, wrong.high);
    else if (m->not_finite == m->wrong)
        say_more(m, ", the first at an input of %.6g", nn_real_at(x, m->first).value);
}

/* A slot of a batch that was never written again may still hold another's results. */
static void say_stale_item(error_map *m)
{
    const nn_shape *shape = &m->estimate->like.shape;
    size_t items = shape->rank > 1 ? shape->dim[0] : 1, size = m->estimate->count / items,
           item = m->first / size;
    for (size_t other = 0; other < items && size >= 8 && items <= 256; other++) {
        size_t k = 0;
        while (k < size && !nn_is_outside(m->estimate, other * size + k,
                                          nn_stored_at(m->actual, item * size + k)))
            k++;
        if (k == size) {
            say_more(m, "; position %zu of the first axis, the batch, holds the results of %zu",
                     item, other);
            return;
        }
    }
}

typedef struct {
    double count, errors, squares, products, sizes;
} error_sums;

static void add_error(error_sums *s, double error, double size)
{
    *s = (error_sums){s->count + 1, s->errors + error, s->squares + error * error,
                      s->products + error * size, s->sizes + size * size};
}

static double left_by_offset(const error_sums *s)
{
    return s->count > 0 ? s->squares - s->errors * s->errors / s->count : 0;
}

static double left_by_gain(const error_sums *s)
{
    return s->sizes > 0 ? s->squares - s->products * s->products / s->sizes : s->squares;
}

static void say_trend(error_map *m, nn_arena *arena)
{
    const nn_estimate *e = m->estimate;
    error_sums all = {0}, *channels = nn_arena_alloc(arena, e->channels, sizeof *channels);
    for (size_t i = 0, c = 0; channels && i < e->count; i++, c = c + 1 < e->channels ? c + 1 : 0) {
        double y = nn_stored_at(m->actual, i), v = e->at[i].value;
        if (!(y > e->low + 0.5 * !e->format && y < e->high - 0.5 * !e->format && isfinite(y - v)))
            continue;
        add_error(&all, y - v, v - e->zero);
        add_error(&channels[c], y - v, v - e->zero);
    }
    double offsets = 0, gains = 0, rounding = e->format ? 0 : all.count / 12;
    for (size_t c = 0; channels && c < e->channels; c++) {
        offsets += left_by_offset(&channels[c]);
        gains += left_by_gain(&channels[c]);
    }
    double enough = rounding + (all.squares - rounding) / 20;
    bool has_rows = all.count >= 4 * (double)e->channels;
    if (all.count < 8 || all.squares == 0 || all.squares < 2 * rounding)
        return;
    if (left_by_offset(&all) <= enough)
        say_more(m, "; the error is an offset of %+.3g", all.errors / all.count);
    else if (left_by_gain(&all) <= enough)
        say_more(m, "; the error is a gain of %.4g", 1 + all.products / all.sizes);
    else if (has_rows && offsets <= enough)
        say_more(m, "; the error is a constant in each channel");
    else if (has_rows && gains <= enough)
        say_more(m, "; the error is a gain in each channel");
}

void nn_describe_errors(const nn_estimate *e, const nn_tensor *actual, const nn_layer_call *call,
                        size_t output, nn_arena *arena, char *text, size_t size)
{
    error_map m = {e, actual, nn_arena_alloc(arena, e->count, sizeof(bool)), .text = text,
                   .size = size};
    text[0] = '\0';
    if (m.is_wrong)
        mark_errors(&m);
    if (m.wrong == 0)
        return;
    say_more(&m, "%s of %s values %s wrong", nn_grouped(m.wrong).text, nn_grouped(e->count).text,
             m.wrong == 1 ? "is" : "are");
    if (m.not_finite > 0)
        say_more(&m, " (%s not finite)", nn_grouped(m.not_finite).text);
    if (m.max > 0)
        say_more(&m, ", by %s%.3g%s", m.wrong > 1 ? "up to " : "", m.max,
                 e->format    ? ""
                 : m.max == 1 ? " step"
                              : " steps");
    if (m.wrong > 1)
        say_extents(&m, call, output, arena);
    if (m.wrong > 1 || m.not_finite > 0)
        say_inputs(&m, call);
    if (m.wrong > 1) {
        say_stale_item(&m);
        say_trend(&m, arena);
    }
}
