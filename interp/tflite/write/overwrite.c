#include "interp/tflite/write/overwrite.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    nn_draft *d;
    size_t *places, place_count; /* of every tensor's data and scales, sorted */
    nn_overwrites *overwrites;
} planner;

static nn_fb_vector data_of(const nn_draft *d, nn_fb_table tensor)
{
    nn_fb_vector buffers = nn_fb_list(d->root, TFL_MODEL_BUFFERS, 4);
    uint32_t index = nn_fb_u32(tensor, TFL_TENSOR_BUFFER, 0);
    if (index >= buffers.count)
        return (nn_fb_vector){0};
    nn_fb_table buffer = nn_fb_table_at(buffers, index);
    uint64_t offset = (uint64_t)nn_fb_i64(buffer, TFL_BUFFER_OFFSET, 0);
    uint64_t size = (uint64_t)nn_fb_i64(buffer, TFL_BUFFER_OFFSET + 1, 0);
    if (offset > 1 && offset <= d->file.size && size <= d->file.size - offset)
        return (nn_fb_vector){buffer.file, (size_t)offset, (size_t)size, 1};
    return nn_fb_list(buffer, TFL_BUFFER_DATA, 1);
}

static nn_fb_vector quant_list(nn_fb_table tensor, int slot, size_t size)
{
    return nn_fb_list(nn_fb_child(tensor, TFL_TENSOR_QUANTIZATION), slot, size);
}

static int by_place(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static nn_status list_places(planner *p)
{
    for (const nn_draft_graph *g = p->d->graphs; g < p->d->graphs + p->d->graph_count; g++)
        for (const nn_draft_tensor *t = g->tensors; t < g->tensors + g->tensor_count; t++) {
            /* A new tensor has contents and scales of its own, or none. */
            if (t->name)
                continue;
            NN_APPEND(p->d->arena, p->d->error, p->places, p->place_count,
                      data_of(p->d, t->source).at);
            NN_APPEND(p->d->arena, p->d->error, p->places, p->place_count,
                      quant_list(t->source, TFL_QUANT_SCALE, 4).at);
        }
    if (p->place_count > 0)
        qsort(p->places, p->place_count, sizeof *p->places, by_place);
    return NN_OK;
}

static bool is_private(const planner *p, size_t place)
{
    const size_t *found = place && p->places
                              ? bsearch(&place, p->places, p->place_count, sizeof place, by_place)
                              : NULL;
    return found && (found == p->places || found[-1] != place) &&
           (found + 1 == p->places + p->place_count || found[1] != place);
}

static nn_status plan_data(planner *p, nn_draft_tensor *t)
{
    const nn_tensor *contents = t->contents;
    nn_fb_vector old = data_of(p->d, t->source);
    if (!contents || !contents->data || old.count != nn_bytes(contents) || !is_private(p, old.at) ||
        nn_fb_child(t->source, TFL_TENSOR_SPARSITY).at)
        return NN_OK;
    nn_overwrite overwrite = {old.at, contents->data, nn_count(contents),
                              nn_types[contents->type].size};
    NN_APPEND(p->d->arena, p->d->error, p->overwrites->at, p->overwrites->count, overwrite);
    nn_tensor *type_only;
    NN_NEW(p->d->arena, p->d->error, type_only, 1);
    type_only->type = contents->type;
    t->contents = type_only;
    return NN_OK;
}

static nn_status plan_scales(planner *p, nn_draft_tensor *t)
{
    const nn_quant *quant = t->quant;
    nn_fb_vector old = quant_list(t->source, TFL_QUANT_SCALE, 4);
    nn_fb_vector zeros = quant_list(t->source, TFL_QUANT_ZERO_POINT, 8);
    if (!quant || quant->channels < 2 || old.count != quant->channels || quant->zero_points ||
        !is_private(p, old.at) || quant_list(t->source, TFL_QUANT_MIN, 4).count > 0)
        return NN_OK;
    for (size_t c = 0; c < zeros.count; c++)
        if (nn_fb_int_at(zeros, c) != quant->zero_point)
            return NN_OK;
    nn_overwrite overwrite = {old.at, quant->scales, old.count, sizeof *quant->scales};
    NN_APPEND(p->d->arena, p->d->error, p->overwrites->at, p->overwrites->count, overwrite);
    t->quant = NULL;
    return NN_OK;
}

nn_status nn_plan_overwrites(nn_draft *d, nn_draft_graph *g, nn_overwrites *overwrites)
{
    planner p = {d, .overwrites = overwrites};
    *overwrites = (nn_overwrites){0};
    NN_TRY(list_places(&p));
    for (nn_draft_tensor *t = g->tensors; t < g->tensors + g->tensor_count; t++)
        if (!t->name) {
            NN_TRY(plan_data(&p, t));
            NN_TRY(plan_scales(&p, t));
        }
    return NN_OK;
}

void nn_apply_overwrites(const nn_draft *d, nn_overwrites overwrites, const nn_model_file *file)
{
    bool is_little_endian = *(const unsigned char *)&(uint16_t){1} == 1;
    for (size_t k = 0; k < overwrites.count; k++) {
        const nn_overwrite *o = &overwrites.at[k];
        const unsigned char *from = o->numbers;
        unsigned char *to = file->bytes + (file->size - d->file.size) + o->at;
        memcpy(to, from, o->count * o->size);
        for (size_t i = 0; !is_little_endian && i < o->count * o->size; i++)
            to[i] = from[i ^ (o->size - 1)];
    }
}
