#include "interp/settings.h"

#include "base/choices.h"
#include "kernels/access.h"

#include <stdio.h>
#include <string.h>

static double settle(nn_builder *b, const char *name, nn_setting setting)
{
    nn_settings *s = b->settings;
    if (!s || !s->is_open || b->graph > 0)
        return setting.value;
    snprintf(setting.name, sizeof setting.name, "%s", name);
    for (const nn_setting *known = s->items; known < s->items + s->count; known++)
        if (known->entry == setting.entry && strcmp(known->name, setting.name) == 0)
            return known->value;
    if (s->count < NN_MOST_SETTINGS)
        s->items[s->count++] = setting;
    return setting.value;
}

double nn_setting_value(nn_builder *b, const char *name, int entry, nn_setting_kind kind,
                        double value)
{
    return settle(b, name, (nn_setting){"", entry, kind, NULL, value});
}

double nn_setting_or_default(nn_builder *b, const char *name, double value)
{
    return settle(b, name, (nn_setting){"", -1, NN_SETTING_REAL, "the default", value});
}

int nn_setting_choice(nn_builder *b, const char *name, const char *choices, int position)
{
    return (int)settle(b, name, (nn_setting){"", -1, NN_SETTING_CHOICE, choices, position});
}

const char *nn_setting_word(nn_builder *b, const char *name, int entry, const char *choices,
                            const char *word)
{
    int position = b->settings ? nn_choice_position(choices, word) : -1;
    if (position < 0)
        return word;
    size_t length;
    const char *other = nn_choice_at(
        choices,
        (int)settle(b, name, (nn_setting){"", entry, NN_SETTING_CHOICE, choices, position}),
        &length);
    other = other ? nn_arena_text(b->arena, other, length) : NULL;
    return other ? other : word;
}

/* The names of the inputs that are parameters, in ONNX and in TFLite. */
static const char *parameter_inputs(const char *source_op)
{
    static const char *const rows[][2] = {
        {"ReduceSum|ReduceMean|ReduceMax|ReduceMin|ReduceProd|ReduceL1|ReduceL2|ReduceLogSum|"
         "ReduceLogSumExp|ReduceSumSquare|MEAN|SUM|REDUCE_MAX|REDUCE_MIN|REDUCE_PROD|REDUCE_ANY|"
         "REDUCE_ALL|REVERSE_V2",
         "-|axes"},
        {"CumSum|CUMSUM|ARG_MAX|ARG_MIN", "-|axis"},
        {"Clip", "-|min|max"},
        {"Pad", "-|pads|constant_value"},
        {"PAD|PADV2|MIRROR_PAD", "-|paddings|constant_values"},
        {"Slice", "-|starts|ends|axes|steps"},
        {"SLICE", "-|begin"},
        {"STRIDED_SLICE", "-|begin|end|strides"},
        {"Trilu", "-|k"},
        {"Pow|POW", "-|exponent"},
    };
    for (size_t k = 0; k < NN_LENGTH(rows); k++)
        if (nn_choice_position(rows[k][0], source_op) >= 0)
            return rows[k][1];
    return "";
}

nn_status nn_settle_constant(nn_builder *b, const char *name, int *id)
{
    enum { MOST_ENTRIES = 10 };
    nn_tensor t = nn_built_value(b, *id)->tensor;
    size_t count = t.data && nn_built_value(b, *id)->role == NN_CONSTANT ? nn_count(&t) : 0;
    if (!b->settings || !b->settings->is_open || count == 0 || count > MOST_ENTRIES ||
        !(t.type == NN_F32 || t.type == NN_I32 || t.type == NN_I64))
        return NN_OK;
    nn_shape_claim claim = nn_built_value(b, *id)->claim;
    NN_TRY(nn_build_constant(b, t, id));
    nn_built_value(b, *id)->claim = claim;
    t = nn_built_value(b, *id)->tensor;
    for (size_t i = 0; i < count; i++) {
        double own = t.type == NN_F32 ? ((float *)t.data)[i] : (double)nn_int_at(&t, i);
        double value = nn_setting_value(b, name, count > 1 ? (int)i : -1,
                                        t.type == NN_F32 ? NN_SETTING_REAL : NN_SETTING_WHOLE, own);
        if (value != own && t.type == NN_F32)
            ((float *)t.data)[i] = (float)value;
        else if (value != own)
            nn_store_int(&t, i, (int64_t)value);
    }
    return NN_OK;
}

nn_status nn_open_settings(nn_builder *b, int index, const char *source_op, nn_ids in)
{
    if (!b->settings || b->graph > 0)
        return NN_OK;
    b->settings->is_open = index == b->settings->layer;
    for (size_t k = 1; k < in.count && b->settings->is_open; k++) {
        size_t length;
        const char *found = nn_choice_at(parameter_inputs(source_op), (int)k, &length);
        char name[24];
        snprintf(name, sizeof name, "%.*s", found ? (int)length : 0, found ? found : "");
        if (name[0] && in.id[k] != NN_OMITTED)
            NN_TRY(nn_settle_constant(b, name, &in.id[k]));
    }
    return NN_OK;
}
