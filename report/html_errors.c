#include "report/html_errors.h"

#include "kernels/access.h"

#include <math.h>

enum { HALF_OF_BINS = 20 };

typedef struct {
    const nn_tensor *expected, *actual;
    size_t count, channels;
    bool in_steps;
} tensor_pair;

/* Infinite where only one of the two is a number. */
static double error_at(const tensor_pair *t, size_t i)
{
    if (t->in_steps)
        return (double)nn_int_at(t->actual, i) - (double)nn_int_at(t->expected, i);
    double a = nn_real_at(t->actual, i).value, e = nn_real_at(t->expected, i).value;
    return a == e || (isnan(a) && isnan(e)) ? 0 : isnan(a - e) ? INFINITY : a - e;
}

static const char *unit_of(const tensor_pair *t)
{
    return t->in_steps ? "steps" : "";
}

/* A picture is seen from above, through all its channels. Any other tensor is a matrix. */
static void draw_heat_map(FILE *stream, const tensor_pair *t, nn_heat_map *map)
{
    const nn_shape *shape = &t->actual->shape;
    bool is_picture = shape->rank >= 4 && nn_span(shape, shape->rank - 3, shape->rank - 1) > 1;
    size_t depth = is_picture ? t->channels : 1;
    size_t columns = is_picture ? shape->dim[shape->rank - 2] : t->channels;
    size_t rows = is_picture ? shape->dim[shape->rank - 3] : t->count / columns;
    map->title = is_picture ? "Largest error at each position" : "Error of each element";
    map->x_title = is_picture ? "x" : "channel";
    map->y_title = is_picture ? "y" : "row";
    map->unit = unit_of(t);
    map->full_rows = rows;
    map->full_columns = columns;
    map->rows = rows < NN_HEAT_SIDE ? rows : NN_HEAT_SIDE;
    map->columns = columns < NN_HEAT_SIDE ? columns : NN_HEAT_SIDE;
    for (size_t i = 0; i < t->count; i++) {
        size_t y = i / depth / columns % rows, x = i / depth % columns;
        double *cell = &map->cells[y * map->rows / rows][x * map->columns / columns];
        *cell = fmax(*cell, fabs(error_at(t, i)));
    }
    nn_html_heat_map(stream, map);
}

static void draw_channels(FILE *stream, const tensor_pair *t, double *largest, double *mean)
{
    for (size_t i = 0; i < t->count; i++) {
        double error = error_at(t, i);
        largest[i % t->channels] = fmax(largest[i % t->channels], fabs(error));
        if (isfinite(error))
            mean[i % t->channels] += error * (double)t->channels / (double)t->count;
    }
    nn_html_plot(stream, &(nn_plot){"By channel", "channel", t->in_steps ? "steps" : "error",
                                    t->channels, largest, mean, "largest", "mean"});
}

/* The bins are centred on whole multiples of their width, so that 0 has the middle one. */
static void draw_histogram(FILE *stream, const tensor_pair *t)
{
    double peak = 0, counts[2 * HALF_OF_BINS + 1] = {0};
    for (size_t i = 0; i < t->count; i++) {
        double error = fabs(error_at(t, i));
        peak = isfinite(error) ? fmax(peak, error) : peak;
    }
    double width = fmax(peak / HALF_OF_BINS, t->in_steps || peak == 0 ? 1 : 1e-300);
    double power = pow(10, floor(log10(width)));
    width = ceil(width / power) * power;
    double half = fmin(HALF_OF_BINS, round(peak / width) + 1);
    for (size_t i = 0; i < t->count; i++) {
        double bin = round(error_at(t, i) / width);
        if (isfinite(bin))
            counts[(size_t)(half + fmax(-half, fmin(half, bin)))]++;
    }
    nn_html_plot(stream,
                 &(nn_plot){"Histogram of errors",
                            t->in_steps ? "dump less reference, in steps" : "dump less reference",
                            "values", 2 * (size_t)half + 1, counts, .x_first = -half * width,
                            .x_step = width, .is_logarithmic = true});
}

nn_status nn_html_errors(FILE *stream, const nn_tensor *expected, const nn_tensor *actual,
                         nn_arena *arena, nn_error *error)
{
    tensor_pair t = {expected, actual, nn_count(actual), nn_last_dim(actual),
                     nn_is_integer(expected) && nn_is_integer(actual)};
    if (t.count == 0 || t.count != nn_count(expected) || !expected->data || !actual->data)
        return NN_OK;
    nn_heat_map *map;
    double *by_channel;
    NN_NEW(arena, error, map, 1);
    NN_NEW(arena, error, by_channel, 2 * t.channels);
    fputs("<div class=\"row\">\n", stream);
    draw_heat_map(stream, &t, map);
    draw_channels(stream, &t, by_channel, by_channel + t.channels);
    draw_histogram(stream, &t);
    fputs("</div>\n", stream);
    size_t lost = 0;
    for (size_t i = 0; i < t.count; i++)
        lost += isfinite(error_at(&t, i)) ? 0 : 1;
    if (lost > 0)
        nn_html(stream,
                "<p class=\"dim\">%zu errors are not finite. They reach the top of the first two "
                "plots, and the histogram leaves them out.</p>\n",
                lost);
    return NN_OK;
}
