/* A window that slides otherwise: its stride, dilation, size or padding. The output keeps its size,
 * since a device fills the buffer that it is given. */
#include "validate/diff/explain/causes/candidate.h"

#include "kernels/spatial/window.h"

#include <stdio.h>
#include <string.h>

bool nn_find_window(nn_search *q, nn_geometry *g)
{
    const nn_window *window = &q->operands.params.window;
    const nn_shape *image = &q->operands.in[0].shape, *filter = &q->operands.in[1].shape;
    bool has_filter =
        (q->op->family == NN_FAMILY_CONV || q->op->family == NN_FAMILY_DEPTHWISE_CONV) &&
        filter->rank == 4;
    if (image->rank != 4 || (!has_filter && window->rows.size <= 0))
        return false;
    return nn_geometry_of(window, image, has_filter ? filter->dim[1] : (size_t)window->rows.size,
                          has_filter ? filter->dim[2] : (size_t)window->columns.size, g,
                          q->error) == NN_OK;
}

/* Returns how many cells the windows reach. */
static size_t set_axis(const nn_slide *slide, nn_window_axis *axis)
{
    int64_t reach = (int64_t)((slide->positions - 1) * slide->stride +
                              (slide->taps - 1) * slide->dilation + 1) -
                    slide->before;
    int64_t after = reach - (int64_t)slide->cells;
    *axis = (nn_window_axis){axis->size > 0 ? (int)slide->taps : 0, (int)slide->stride,
                             (int)slide->dilation, (int)slide->before, after > 0 ? (int)after : 0};
    return reach < 1 ? 0 : after < 0 ? (size_t)reach : slide->cells;
}

bool nn_slide_otherwise(nn_search *q, const nn_geometry *g, nn_variant *variant)
{
    const nn_tensor *x = &q->operands.in[0];
    nn_window *window = &variant->params.window;
    *variant = q->operands;
    window->padding = NN_PADDING_EXPLICIT;
    window->rounds_up = false;
    size_t rows = set_axis(&g->rows, &window->rows),
           columns = set_axis(&g->columns, &window->columns);
    if (rows == 0 || columns == 0 || g->rows.before < 0 || g->columns.before < 0)
        return false;
    if (rows == x->shape.dim[1] && columns == x->shape.dim[2])
        return true;
    nn_tensor *cropped = &variant->in[0];
    cropped->shape.dim[1] = rows;
    cropped->shape.dim[2] = columns;
    if (!nn_search_alloc(q, cropped))
        return false;
    size_t line = columns * x->shape.dim[3];
    for (size_t first = 0; first < nn_count(cropped); first += line)
        nn_move(NULL, cropped, first, x,
                nn_pixel_index(&x->shape, nn_pixel_at(&cropped->shape, first)), line);
    return true;
}

typedef enum { STRIDE, DILATION, SIZE, PADDING } slide_attribute;

static int64_t attribute_of(const nn_slide *slide, slide_attribute attribute)
{
    const int64_t values[] = {(int64_t)slide->stride, (int64_t)slide->dilation,
                              (int64_t)slide->taps, slide->before};
    return values[attribute];
}

/* With `centres`, the padding follows the window's new reach. */
static void set_attribute(nn_slide *slide, slide_attribute attribute, int64_t value, bool centres)
{
    int64_t reach = (int64_t)((slide->taps - 1) * slide->dilation);
    slide->stride = attribute == STRIDE ? (size_t)value : slide->stride;
    slide->dilation = attribute == DILATION ? (size_t)value : slide->dilation;
    slide->taps = attribute == SIZE ? (size_t)value : slide->taps;
    slide->before = attribute == PADDING ? value : slide->before;
    if (centres)
        slide->before =
            (attribute == STRIDE ? reach : (int64_t)((slide->taps - 1) * slide->dilation)) / 2;
}

static void test_attribute(nn_search *q, const nn_geometry *own, slide_attribute attribute,
                           int64_t rows, int64_t columns)
{
    static const char *const names[] = {"stride", "dilation", "window", "padding before"};
    int64_t own_rows = attribute_of(&own->rows, attribute),
            own_columns = attribute_of(&own->columns, attribute);
    int64_t least = attribute != PADDING;
    if (rows < least || columns < least || (rows == own_rows && columns == own_columns))
        return;
    bool is_padded =
        own->rows.before + own->rows.after + own->columns.before + own->columns.after > 0;
    nn_geometry plain = *own;
    for (int centres = 0; centres < 1 + (attribute != PADDING && is_padded); centres++) {
        nn_arena scratch = {0}, *arena = q->arena;
        nn_geometry g = *own;
        nn_variant variant;
        set_attribute(&g.rows, attribute, rows, centres);
        set_attribute(&g.columns, attribute, columns, centres);
        if (centres && g.rows.before == plain.rows.before &&
            g.columns.before == plain.columns.before)
            break;
        q->arena = &scratch;
        if (nn_slide_otherwise(q, &g, &variant))
            nn_test_variant(q, &variant, "takes its %s as %dx%d instead of %dx%d%s",
                            names[attribute], (int)rows, (int)columns, (int)own_rows,
                            (int)own_columns, centres ? ", and pads to match" : "");
        q->arena = arena;
        nn_arena_free(&scratch);
    }
}

void nn_propose_window(nn_search *q)
{
    nn_geometry g;
    if (!nn_find_window(q, &g))
        return;
    bool is_pool = q->operands.params.window.rows.size > 0,
         has_taps = g.rows.taps > 1 || g.columns.taps > 1;
    for (slide_attribute attribute = STRIDE; attribute <= PADDING; attribute++) {
        int64_t rows = attribute_of(&g.rows, attribute),
                columns = attribute_of(&g.columns, attribute);
        int64_t none = attribute != PADDING;
        const int64_t others[][2] = {
            {none, none},        {columns, rows},         {none, columns},
            {rows, none},        {rows + 1, columns + 1}, {rows - 1, columns - 1},
            {rows + 1, columns}, {rows, columns + 1}};
        if ((attribute == SIZE && !is_pool) || (attribute == DILATION && !has_taps))
            continue;
        for (size_t k = 0; k < NN_LENGTH(others); k++) {
            size_t first = 0;
            while (memcmp(others[first], others[k], sizeof *others) != 0)
                first++;
            if (first == k)
                test_attribute(q, &g, attribute, others[k][0], others[k][1]);
        }
    }
}
