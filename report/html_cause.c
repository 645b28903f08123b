#include "report/html_cause.h"

#include "kernels/access.h"
#include "kernels/registry.h"

#include <math.h>

static nn_status draw_curve(FILE *stream, const nn_fault *f, nn_arena *arena, nn_error *error)
{
    size_t count = f->curve_count;
    double *right, *dumped, *difference;
    NN_NEW(arena, error, right, count);
    NN_NEW(arena, error, dumped, count);
    NN_NEW(arena, error, difference, count);
    for (size_t k = 0; k < count; k++) {
        right[k] = f->curve[k].right;
        dumped[k] = f->curve[k].dumped;
        difference[k] = dumped[k] - right[k];
    }
    double first = f->curve[0].input, step = f->curve[1].input - first;
    fputs("<div class=\"row\">\n", stream);
    nn_html_plot(stream, &(nn_plot){"The function", "input", "output", count, right, dumped, "true",
                                    "device", .x_first = first, .x_step = step});
    nn_html_plot(stream,
                 &(nn_plot){"Its largest error near each input", "input", "dump less reference",
                            count, difference, .x_first = first, .x_step = step});
    fputs("</div>\n", stream);
    return NN_OK;
}

/* The shape is (batch, head, token, channel), or (batch, token, heads x channels). */
static void draw_heads(FILE *stream, const nn_fault *f, size_t heads, nn_heat_map *map)
{
    const nn_shape *shape = &f->actual.shape;
    size_t tokens = shape->dim[shape->rank - 2], width = nn_last_dim(&f->actual);
    *map = (nn_heat_map){"Largest error by token and head",
                         "token",
                         "head",
                         "",
                         heads < NN_HEAT_SIDE ? heads : NN_HEAT_SIDE,
                         tokens < NN_HEAT_SIDE ? tokens : NN_HEAT_SIDE,
                         heads,
                         tokens};
    for (size_t i = 0, count = nn_count(&f->actual); i < count; i++) {
        size_t token = i / width % tokens;
        size_t head = shape->rank == 4 ? i / width / tokens % heads : i % width * heads / width;
        double a = nn_real_at(&f->actual, i).value, e = nn_real_at(&f->expected, i).value;
        double *cell = &map->cells[head * map->rows / heads][token * map->columns / tokens];
        if (a != e && !(isnan(a) && isnan(e)))
            *cell = isnan(a - e) ? INFINITY : fmax(*cell, fabs(a - e));
    }
    fputs("<div class=\"row\">\n", stream);
    nn_html_heat_map(stream, map);
    fputs("</div>\n", stream);
}

/* 0 unless the fault shows in the result of an attention or a rotary embedding. */
static size_t count_heads(const nn_graph *graph, const nn_fault *f)
{
    const nn_layer *layer = &graph->layers[f->layer];
    const nn_node *node = nn_main_node(graph, layer);
    if (!node || (node->op->family != NN_FAMILY_ATTENTION && node->op != &nn_op_rotary_embedding) ||
        !nn_ids_have(layer->out, f->value) || !f->actual.data || !f->expected.data ||
        nn_count(&f->actual) == 0 || !nn_same_shape(&f->actual.shape, &f->expected.shape))
        return 0;
    int rank = f->actual.shape.rank, heads = node->params.attention.heads;
    return rank == 4 ? f->actual.shape.dim[1] : rank == 3 && heads > 0 ? (size_t)heads : 0;
}

static void list_weights(FILE *stream, const nn_fault *f)
{
    nn_html_table(stream, "channel#|term#|the model's weight#|the device's, about#");
    for (const nn_wrong_weight *w = f->weights; w < f->weights + f->weight_count; w++)
        fprintf(
            stream,
            "<tr><td class=\"n\">%zu<td class=\"n\">%zu<td class=\"n\">%.6g<td class=\"n\">%.6g\n",
            w->channel, w->term, w->right, w->used);
    fputs("</table>\n", stream);
}

nn_status nn_html_cause(FILE *stream, const nn_graph *graph, const nn_fault *f, nn_arena *arena,
                        nn_error *error)
{
    size_t heads = count_heads(graph, f);
    if (f->weight_count > 0)
        list_weights(stream, f);
    if (heads > 0) {
        nn_heat_map *map;
        NN_NEW(arena, error, map, 1);
        draw_heads(stream, f, heads, map);
    }
    return f->curve_count > 1 ? draw_curve(stream, f, arena, error) : NN_OK;
}
