/* Expands a sparse .tflite tensor.
 *
 * Some axes are cut into blocks, each of which adds an axis. The axes are walked in a stated order,
 * and each level is either dense or compressed like a CSR matrix's rows. */
#include "interp/tflite/reader.h"
#include "interp/tflite/schema.h"
#include "kernels/driver.h"

#include <string.h>

typedef struct {
    bool is_dense;
    size_t size, stride; /* the stride is in elements of the dense tensor */
    nn_fb_vector segments, indices;
} level;

typedef struct {
    level levels[2 * NN_MAX_RANK];
    size_t level_count;
    const unsigned char *stored;
    size_t stored_count, used;
    nn_tensor *dense;
    nn_error *error;
} expansion;

static nn_fb_vector index_list(nn_fb_table dimension, int type_slot)
{
    enum { INT32_LIST = 1, UINT16_LIST };
    int type = nn_fb_u8(dimension, type_slot, 0);
    return nn_fb_list(nn_fb_child(dimension, type_slot + 1), 0,
                      type == INT32_LIST    ? 4
                      : type == UINT16_LIST ? 2
                                            : 1);
}

/* The size and stride of each axis, block axes included, before they are put in walking order. */
static nn_status split_blocks(expansion *e, nn_fb_table sparsity, const size_t *level_of,
                              level *axes)
{
    const nn_shape *shape = &e->dense->shape;
    nn_fb_vector blocks = nn_fb_list(sparsity, TFL_SPARSITY_BLOCK_MAP, 4);
    nn_fb_vector dimensions = nn_fb_list(sparsity, TFL_SPARSITY_DIMENSIONS, 4);
    size_t rank = (size_t)shape->rank;
    NN_REQUIRE(e, rank + blocks.count == e->level_count, "its sparse form does not fit its rank");
    for (size_t d = 0; d < rank; d++)
        axes[d] = (level){.size = shape->dim[d], .stride = nn_span(shape, (int)d + 1, shape->rank)};
    for (size_t k = 0; k < blocks.count; k++) {
        uint64_t d = nn_fb_uint_at(blocks, k);
        int32_t size =
            nn_fb_i32(nn_fb_table_at(dimensions, level_of[rank + k]), TFL_DIMENSION_SIZE, 0);
        NN_REQUIRE(e, d < rank && size > 0 && axes[d].size % (size_t)size == 0,
                   "its sparse blocks do not fit its shape");
        axes[rank + k] = (level){.size = (size_t)size, .stride = axes[d].stride};
        axes[d].size /= (size_t)size;
        axes[d].stride *= (size_t)size;
    }
    return NN_OK;
}

static nn_status read_levels(expansion *e, nn_fb_table sparsity)
{
    nn_fb_vector order = nn_fb_list(sparsity, TFL_SPARSITY_ORDER, 4);
    nn_fb_vector dimensions = nn_fb_list(sparsity, TFL_SPARSITY_DIMENSIONS, 4);
    size_t level_of[2 * NN_MAX_RANK] = {0};
    uint32_t seen = 0;
    e->level_count = order.count;
    NN_REQUIRE(e, order.count <= NN_LENGTH(e->levels) && dimensions.count == order.count,
               "its sparse form does not fit its rank");
    for (size_t i = 0; i < order.count; i++) {
        uint64_t axis = nn_fb_uint_at(order, i);
        NN_REQUIRE(e, axis < order.count && !(seen >> axis & 1),
                   "its sparse axis order is no permutation");
        seen |= UINT32_C(1) << axis;
        level_of[axis] = i;
    }

    level axes[2 * NN_MAX_RANK];
    NN_TRY(split_blocks(e, sparsity, level_of, axes));
    for (size_t axis = 0; axis < order.count; axis++) {
        nn_fb_table dimension = nn_fb_table_at(dimensions, level_of[axis]);
        level *l = &e->levels[level_of[axis]];
        *l = axes[axis];
        l->is_dense = nn_fb_i8(dimension, TFL_DIMENSION_FORMAT, 0) == 0;
        l->segments = index_list(dimension, TFL_DIMENSION_SEGMENTS_TYPE);
        l->indices = index_list(dimension, TFL_DIMENSION_INDICES_TYPE);
    }
    return NN_OK;
}

/* `position` counts the entries of the level above; `offset` is where they lie in the dense tensor.
 */
static nn_status expand(expansion *e, size_t depth, size_t position, size_t offset)
{
    if (depth == e->level_count) {
        size_t size = nn_types[e->dense->type].size;
        NN_REQUIRE(e, e->used < e->stored_count,
                   "its sparse form has more entries than its buffer");
        memcpy((char *)e->dense->data + offset * size, e->stored + e->used++ * size, size);
        return NN_OK;
    }
    const level *l = &e->levels[depth];
    if (l->is_dense) {
        for (size_t i = 0; i < l->size; i++)
            NN_TRY(expand(e, depth + 1, position * l->size + i, offset + i * l->stride));
        return NN_OK;
    }
    NN_REQUIRE(e, position + 1 < l->segments.count, "its sparse form lacks a segment");
    uint64_t first = nn_fb_uint_at(l->segments, position),
             end = nn_fb_uint_at(l->segments, position + 1);
    NN_REQUIRE(e, first <= end && end <= l->indices.count && end - first <= l->size,
               "a sparse segment is out of range");
    for (size_t k = (size_t)first; k < end; k++) {
        uint64_t i = nn_fb_uint_at(l->indices, k);
        NN_REQUIRE(e, i < l->size, "a sparse index is out of range");
        NN_TRY(expand(e, depth + 1, k, offset + (size_t)i * l->stride));
    }
    return NN_OK;
}

nn_status nn_tflite_densify(nn_tflite_reader *r, nn_fb_table sparsity, const void *stored,
                            size_t count, nn_tensor *dense)
{
    expansion e = {.stored = stored, .stored_count = count, .dense = dense, .error = r->error};
    NN_TRY(read_levels(&e, sparsity));
    r->expanded_bytes += nn_bytes(dense);
    NN_TRY(nn_check_memory(r->expanded_bytes, 0, r->error));
    NN_TRY(nn_tensor_alloc(dense, r->builder->arena, r->error));
    return nn_count(dense) > 0 ? expand(&e, 0, 0, 0) : NN_OK;
}
