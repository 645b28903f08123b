/* Between the public structs and the internal ones. */
#include "api/api.h"
#include "interp/attributes.h"
#include "kernels/registry.h"

#include <math.h>
#include <string.h>

_Static_assert((int)NNREF_TIMEOUT == (int)NN_TIMEOUT && (int)NNREF_BOOL == (int)NN_BOOL &&
                   (int)NNREF_MAX_RANK == (int)NN_MAX_RANK && (int)NNREF_OMITTED == (int)NN_OMITTED,
               "the public enums mirror the internal ones");

const char *nnref_version(void)
{
    return NNREF_VERSION;
}

nnref_status nn_public_result(nn_status status, const nn_error *cause, nnref_error *error)
{
    if (error && status != NN_OK) {
        *error = (nnref_error){(nnref_status)status, cause->layer, cause->tensor};
        memcpy(error->message, cause->message, strlen(cause->message) + 1);
    }
    return (nnref_status)status;
}

nn_status nn_public_callback_result(nnref_status status, nnref_error *theirs, const char *who,
                                    nn_error *error)
{
    if (status == NNREF_OK)
        return NN_OK;
    nn_status ours = (unsigned)status <= NNREF_TIMEOUT ? (nn_status)status : NN_INVALID;
    if (!theirs || !theirs->message[0])
        return nn_fail(error, ours, "%s ended the run", who);
    theirs->message[sizeof theirs->message - 1] = '\0';
    return nn_fail(error, ours, "%s", theirs->message);
}

nn_status nn_public_options(const nnref_options *given, nnref_options *options, nn_error *error)
{
    *options = (nnref_options){0};
    if (!given)
        return NN_OK;
    /* A host built against an earlier header has a shorter struct, and never one shorter than this.
     */
    const size_t first_size = offsetof(nnref_options, observe) + sizeof given->observe;
    NN_CHECK(error, given->size >= first_size, "the options did not start as NNREF_OPTIONS");
    for (size_t i = sizeof *options; i < given->size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return nn_fail(error, NN_UNSUPPORTED, "an option is newer than nnref %s",
                           NNREF_VERSION);
    memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    NN_CHECK(error, options->allocate || !options->release, "`release` is set without `allocate`");
    return NN_OK;
}

nn_allocator nn_public_allocator(const nnref_options *options)
{
    return (nn_allocator){options->allocate, options->release, options->context};
}

nn_workers nn_public_workers(const nnref_options *options)
{
    return (nn_workers){.parallel_for = options->parallel_for,
                        .context = options->context,
                        .threads = options->threads};
}

nn_status nn_public_arithmetic(const nnref_options *options, const char *default_profile,
                               nn_profile *profile, nn_format *precision, nn_error *error)
{
    const char *name = options->profile ? options->profile : default_profile;
    NN_CHECK(error, nn_profile_find(name, profile), "there is no profile \"%s\"", name);
    *precision = options->precision ? nn_precision_named(options->precision) : NN_FORMAT_UNSET;
    NN_CHECK(error, !options->precision || *precision != NN_FORMAT_UNSET,
             "the precision \"%s\" is not f32, f16 or bf16", options->precision);
    return NN_OK;
}

nnref_tensor nn_public_show_tensor(const nn_tensor *t, const nn_value *value)
{
    nnref_tensor shown = {.type = t->type <= NN_BOOL ? (nnref_type)t->type : NNREF_OTHER_TYPE,
                          .shape.rank = t->shape.rank,
                          .data = t->data,
                          .bytes = nn_bytes(t),
                          .scale = t->quant.scale,
                          .zero_point = t->quant.zero_point,
                          .name = value ? value->name : "",
                          .index = value ? value->index : NNREF_OMITTED};
    memcpy(shown.shape.dims, t->shape.dim, (size_t)t->shape.rank * sizeof(size_t));
    if (t->quant.channels > 0 && nn_quant_fits(t)) {
        shown.scales = t->quant.scales;
        shown.zero_points = t->quant.zero_points;
        shown.axis = t->quant.axis;
    }
    return shown;
}

nn_status nn_public_take_shape(const nnref_shape *given, nn_shape *shape, nn_error *error)
{
    NN_CHECK(error, given->rank >= 0 && given->rank <= NN_MAX_RANK, "a rank of %d is not 0 to %d",
             given->rank, NN_MAX_RANK);
    *shape = (nn_shape){given->rank};
    memcpy(shape->dim, given->dims, (size_t)given->rank * sizeof(size_t));
    if (!nn_shape_fits(shape))
        return nn_fail(error, NN_LIMIT, "the shape %s is past any memory limit",
                       nn_shape_text(shape).text);
    return NN_OK;
}

static nn_status take_scales(const nnref_tensor *given, nn_tensor *t, nn_error *error)
{
    t->quant = (nn_quant){given->scale, given->zero_point};
    if (given->scales) {
        NN_CHECK(error,
                 given->axis >= 0 && given->axis < t->shape.rank && t->shape.dim[given->axis] > 0,
                 "its scales run along axis %d, which its shape lacks", given->axis);
        t->quant = (nn_quant){given->scales[0],
                              given->zero_points ? given->zero_points[0] : given->zero_point,
                              t->shape.dim[given->axis],
                              given->axis,
                              given->scales,
                              given->zero_points};
    }
    for (size_t c = 0; c == 0 || c < t->quant.channels; c++)
        NN_CHECK(error, isfinite(nn_scale_of(t, c)), "it has a scale that is not finite");
    return NN_OK;
}

nn_status nn_public_take_tensor(const nnref_tensor *given, bool has_shape, nn_tensor *t,
                                nn_error *error)
{
    NN_CHECK(error, (unsigned)given->type < NNREF_OTHER_TYPE, "its type is unknown");
    *t = (nn_tensor){(nn_type)given->type};
    if (has_shape || given->scales)
        NN_TRY(nn_public_take_shape(&given->shape, &t->shape, error));
    if (nn_is_integer(t))
        NN_TRY(take_scales(given, t, error));
    NN_CHECK(error, (uintptr_t)given->data % nn_types[t->type].size == 0,
             "its data is not aligned");
    if (!has_shape || !given->data)
        return NN_OK;
    NN_CHECK(error, given->bytes == nn_bytes(t), "it has %zu bytes, and %s%s takes %zu",
             given->bytes, nn_types[t->type].name, nn_shape_text(&t->shape).text, nn_bytes(t));
    t->data = given->data;
    return NN_OK;
}

static const int *file_indices(const nn_graph *graph, nn_ids ids, nn_arena *arena)
{
    int *indices = nn_arena_alloc(arena, ids.count, sizeof *indices);
    for (size_t k = 0; indices && k < ids.count; k++)
        indices[k] = ids.id[k] == NN_OMITTED ? NNREF_OMITTED : graph->values[ids.id[k]].index;
    return indices;
}

nn_status nn_public_show_layer(const nn_graph *graph, size_t position, nnref_layer *layer,
                               nn_arena *arena, nn_error *error)
{
    const nn_layer *l = &graph->layers[position];
    *layer = (nnref_layer){position,
                           l->index,
                           l->source_op,
                           l->name,
                           file_indices(graph, l->in, arena),
                           file_indices(graph, l->out, arena),
                           l->in.count,
                           l->out.count,
                           l->options,
                           l->option_bytes};
    return layer->inputs && layer->outputs ? NN_OK : nn_out_of_memory(error);
}

nn_status nn_public_take_operation(const nnref_operation *given, const nn_op **op,
                                   nn_params *params, nn_arena *arena, nn_error *error)
{
    *op = given->type ? nn_find_op(given->type) : NULL;
    if (!*op || (*op)->kind == NN_CONTROLS)
        return nn_fail(error, NN_UNSUPPORTED, "nnref has no operation \"%.60s\"",
                       given->type ? given->type : "");
    nn_attribute *attributes;
    NN_NEW(arena, error, attributes, given->attribute_count);
    for (size_t i = 0; i < given->attribute_count; i++) {
        const nnref_attribute *a = &given->attributes[i];
        attributes[i] = (nn_attribute){a->name, a->text, a->count};
        memcpy(attributes[i].numbers, a->numbers, sizeof a->numbers);
    }
    return nn_params_from(*op, attributes, given->attribute_count, params, error);
}
