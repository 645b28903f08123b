/* Reading a node's attributes. */
#include "interp/onnx/reader.h"
#include "interp/settings.h"

#include <limits.h>
#include <string.h>

const nn_onnx_attribute *nn_onnx_attribute_of(nn_onnx_op *o, const char *name, int kind)
{
    nn_onnx_attribute *a = nn_onnx_find_attribute(o->node, name);
    if (!a)
        return NULL;
    a->was_read = true;
    if (kind == 0 || a->kind == kind)
        return a;
    nn_onnx_fail(o, NN_INVALID, "its attribute \"%s\" is of the wrong kind", name);
    return NULL;
}

bool nn_onnx_has(nn_onnx_op *o, const char *name)
{
    return nn_onnx_attribute_of(o, name, 0) != NULL;
}

static int narrow_entry(nn_onnx_op *o, const nn_onnx_attribute *a, size_t k)
{
    if (a->ints[k] > INT_MIN && a->ints[k] < INT_MAX)
        return (int)a->ints[k];
    nn_onnx_fail(o, NN_INVALID, "its attribute \"%s\" cannot be %lld", a->name,
                 (long long)a->ints[k]);
    return 0;
}

int nn_onnx_int(nn_onnx_op *o, const char *name, int otherwise)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_INT);
    return (int)nn_setting_value(o->builder, name, -1, NN_SETTING_WHOLE,
                                 a ? narrow_entry(o, a, 0) : otherwise);
}

bool nn_onnx_flag(nn_onnx_op *o, const char *name, bool otherwise)
{
    int value = nn_onnx_int(o, name, otherwise);
    if (value != 0 && value != 1)
        nn_onnx_fail(o, NN_INVALID, "its attribute \"%s\" is %d, not 0 or 1", name, value);
    return value == 1;
}

float nn_onnx_float(nn_onnx_op *o, const char *name, float otherwise)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_FLOAT);
    float value = a ? a->floats[0] : otherwise;
    return (float)(otherwise == 0 ? nn_setting_or_default(o->builder, name, value)
                                  : nn_setting_value(o->builder, name, -1, NN_SETTING_REAL, value));
}

const char *nn_onnx_text(nn_onnx_op *o, const char *name, const char *otherwise)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_TEXT);
    return a ? a->texts[0] : otherwise;
}

int nn_onnx_choice(nn_onnx_op *o, const char *name, const char *choices)
{
    const char *text = nn_onnx_text(o, name, "");
    int position = 0;
    for (const char *choice = choices; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (!text[0] || (strlen(text) == length && strncmp(text, choice, length) == 0))
            return nn_setting_choice(o->builder, name, choices, position);
        choice += length + (choice[length] != 0);
    }
    nn_onnx_fail(o, NN_UNSUPPORTED, "its %s is \"%.60s\", and nnref has %s", name, text, choices);
    return 0;
}

size_t nn_onnx_ints(nn_onnx_op *o, const char *name, int *values, size_t capacity)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, ONNX_KIND_INTS);
    if (a && a->count > capacity)
        nn_onnx_fail(o, NN_INVALID, "its attribute \"%s\" has %zu values, and takes at most %zu",
                     name, a->count, capacity);
    if (!a || a->count > capacity)
        return 0;
    for (size_t k = 0; k < a->count; k++)
        values[k] = (int)nn_setting_value(o->builder, name, (int)k, NN_SETTING_WHOLE,
                                          narrow_entry(o, a, k));
    return a->count;
}

nn_type nn_onnx_type_attribute(nn_onnx_op *o, const char *name, nn_type otherwise)
{
    if (!nn_onnx_has(o, name))
        return otherwise;
    int code = nn_onnx_int(o, name, 0);
    if (nn_onnx_type_of(code) == NN_OPAQUE || nn_onnx_bits_of(code) || nn_onnx_small_float_of(code))
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not compute in ONNX's element type %d%s", code,
                     code == ONNX_STRING ? ", strings" : "");
    return nn_onnx_type_of(code);
}

int nn_onnx_attribute_value(nn_onnx_op *o, const char *name)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, name, 0);
    int id = NN_OMITTED;
    if (!a || o->status != NN_OK)
        return id;
    nn_shape shape = a->kind < ONNX_KIND_FLOATS ? (nn_shape){0} : NN_SHAPE(a->count);
    switch (a->kind) {
    case ONNX_KIND_TENSOR:
        nn_onnx_note(o, nn_onnx_build_data(o->reader, a->tensor, &id));
        return id;
    case ONNX_KIND_FLOAT:
    case ONNX_KIND_FLOATS:
        return nn_onnx_constant(o, (nn_tensor){NN_F32, shape, .data = a->floats});
    case ONNX_KIND_INT:
    case ONNX_KIND_INTS: return nn_onnx_constant(o, (nn_tensor){NN_I64, shape, .data = a->ints});
    default: return nn_onnx_constant(o, (nn_tensor){NN_OPAQUE, shape});
    }
}

int nn_onnx_attribute_or_input(nn_onnx_op *o, const char *name, size_t k)
{
    if (!nn_onnx_has(o, name))
        return nn_onnx_input(o, k);
    int id = nn_onnx_attribute_value(o, name);
    if (id != NN_OMITTED)
        nn_onnx_note(o, nn_settle_constant(o->builder, name, &id));
    return id;
}
