#include "validate/diff/explain/pattern.h"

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
        m->max = isfinite(error) ? fmax(m->max, error) : m->max;
    }
}

static bool say_border(error_map *m)
{
    const nn_shape *shape = &m->estimate->like.shape;
    if (shape->rank != 4)
        return false;
    size_t rows = shape->dim[1], columns = shape->dim[2], depth = 0;
    for (size_t i = 0; i < m->estimate->count; i++) {
        size_t row = i / shape->dim[3] / columns % rows, column = i / shape->dim[3] % columns;
        size_t down = row < rows - row ? row : rows - 1 - row;
        size_t across = column < columns - column ? column : columns - 1 - column;
        size_t inward = (down < across ? down : across) + 1;
        depth = m->is_wrong[i] && inward > depth ? inward : depth;
    }
    if (depth * 4 > rows || depth * 4 > columns)
        return false;
    say_more(m, ", only on the border");
    if (depth > 1)
        say_more(m, " (%zu cells deep)", depth);
    return true;
}

/* Says so if the errors keep to one stretch of an axis, or to a few of its positions. */
static void say_extent(error_map *m, int axis, const char *noun, nn_arena *arena)
{
    enum { FEW = 6 };
    const nn_shape *shape = &m->estimate->like.shape;
    size_t length = shape->dim[axis], inner = nn_span(shape, axis + 1, shape->rank);
    size_t first = length, last = 0, hit = 0;
    bool *is_hit = nn_arena_alloc(arena, length, sizeof *is_hit);
    for (size_t i = 0; is_hit && i < m->estimate->count; i++) {
        size_t at = i / inner % length;
        if (!m->is_wrong[i] || is_hit[at])
            continue;
        is_hit[at] = true;
        hit++;
        first = at < first ? at : first;
        last = at > last ? at : last;
    }
    /* Scattered errors miss some positions by chance. */
    if (hit == 0 || hit == length || m->wrong < 3 * hit)
        return;
    if (hit > 2 && last - first + 1 == hit) {
        say_more(m, ", only in %ss %zu to %zu", noun, first, last);
    } else if (hit <= FEW) {
        say_more(m, ", only in %s%s", noun, hit > 1 ? "s" : "");
        for (size_t at = first; at <= last; at++)
            if (is_hit[at])
                say_more(m, "%s %zu", at == first ? "" : at == last ? " and" : ",", at);
    } else if (2 * hit <= length) {
        say_more(m, ", only in %zu of %zu %ss", hit, length, noun);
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
    for (size_t i = 0; channels && i < e->count; i++) {
        double y = nn_stored_at(m->actual, i), v = e->at[i].value;
        if (!(y > e->low + 0.5 * !e->format && y < e->high - 0.5 * !e->format && isfinite(y - v)))
            continue;
        add_error(&all, y - v, v - e->zero);
        add_error(&channels[i % e->channels], y - v, v - e->zero);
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

void nn_describe_errors(const nn_estimate *e, const nn_tensor *actual, nn_arena *arena, char *text,
                        size_t size)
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
                 e->format ? "" : " steps");
    int rank = e->like.shape.rank;
    if (m.wrong == 1 || rank == 0)
        return;
    if (m.wrong >= 4 && !say_border(&m) && rank == 4) {
        say_extent(&m, 1, "row", arena);
        say_extent(&m, 2, "column", arena);
    }
    say_extent(&m, rank - 1, "channel", arena);
    say_trend(&m, arena);
}
