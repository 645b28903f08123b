#include "formats/config/diff_result_json.h"

#include "formats/config/profile_parts.h"
#include "validate/diff/result.h"

#include <string.h>

/* An enumerator by its name, so that its number may change. */
#define CODE_NAMED(c, key, value, last, name_of)                                                   \
    do {                                                                                           \
        const char *name = (c)->is_reading ? NULL : name_of(value);                                \
        unsigned k = 0;                                                                            \
        nn_code_text_or_null(c, key, &name);                                                       \
        while (k < (last) && !is_same_name(name, name_of(k)))                                      \
            k++;                                                                                   \
        nn_code_require(c, key, is_same_name(name, name_of(k)));                                   \
        (value) = k;                                                                               \
    } while (0)

static bool is_same_name(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static const char *type_name(nn_type type)
{
    return nn_types[type].name;
}

static const nn_graph *graph_of(const nn_coder *c)
{
    return c->context;
}

static void code_format(nn_coder *c, const char *key, nn_format *format)
{
    nn_format_label label = *format ? nn_label_of_format(*format) : (nn_format_label){""};
    const char *name = *format ? label.text : NULL;
    nn_code_text_or_null(c, key, &name);
    *format = name ? nn_parse_format(name) : NN_FORMAT_UNSET;
    nn_code_require(c, key, !name || *format);
}

static void code_remark(nn_coder *c, void *item)
{
    nn_code_text(c, "text", item);
}

static void code_remarks(nn_coder *c, const char *key, nn_remarks *remarks)
{
    NN_CODE_LIST(c, key, remarks->items, remarks->count, code_remark);
}

static void code_distance(nn_coder *c, void *item)
{
    nn_distance *d = item;
    nn_code_bool(c, "is_known", &d->is_known);
    nn_code_bool(c, "in_steps", &d->in_steps);
    nn_code_real(c, "max", &d->max);
}

static void code_choice(nn_coder *c, void *item)
{
    nn_token_choice *choice = item;
    nn_code_bool(c, "is_known", &choice->is_known);
    nn_code_size(c, "right", &choice->right, SIZE_MAX);
    nn_code_size(c, "chosen", &choice->chosen, SIZE_MAX);
    nn_code_real(c, "divergence", &choice->divergence);
}

static void code_dump(nn_coder *c, void *item)
{
    nn_dump *dump = item;
    nn_code_text(c, "name", &dump->name);
    code_format(c, "precision", &dump->precision);
    nn_code_text_or_null(c, "profile", &dump->profile);
    nn_code_text_or_null(c, "backend", &dump->backend);
    nn_code_bool(c, "is_step", &dump->step.is_numbered);
    nn_code_size(c, "step", &dump->step.number, SIZE_MAX);
    nn_code_object(c, "choice", &dump->step.choice, code_choice);
    code_remarks(c, "warnings", &dump->warnings);
    code_remarks(c, "assumptions", &dump->assumptions);
    code_remarks(c, "ignored", &dump->ignored);
    code_remarks(c, "unmatched", &dump->unmatched);
}

static void code_layer(nn_coder *c, void *item)
{
    nn_layer_report *layer = item;
    CODE_NAMED(c, "status", layer->status, NN_LAYER_FAULT, nn_layer_status_name);
    CODE_NAMED(c, "basis", layer->basis, NN_BY_NARROW_SUMS, nn_basis_name);
    nn_code_object(c, "isolated", &layer->isolated, code_distance);
    nn_code_object(c, "accumulated", &layer->accumulated, code_distance);
    nn_code_object(c, "resolution", &layer->resolution, code_distance);
    nn_code_text_or_null(c, "note", &layer->note);
    nn_code_bool(c, "is_dumped", &layer->is_dumped);
    nn_code_bool(c, "is_cleared", &layer->is_cleared);
    nn_code_bool(c, "can_be_cut", &layer->can_be_cut);
    nn_code_bool(c, "idle_low", &layer->idle_low);
    nn_code_bool(c, "idle_high", &layer->idle_high);
    nn_code_bool(c, "is_constant", &layer->is_constant);
    nn_code_int(c, "accumulator_bits", &layer->accumulator_bits, 0, 65);
    nn_code_bits(c, "needs", &layer->needs);
    nn_code_bits(c, "refutes", &layer->refutes);
}

static void code_axis(nn_coder *c, void *item)
{
    nn_code_size(c, "size", item, SIZE_MAX);
}

/* Its scale is the model's, which nn_diff_merge gives it. */
static void code_tensor(nn_coder *c, void *item)
{
    nn_tensor *t = item;
    size_t *dims = t->shape.dim, rank = (size_t)t->shape.rank;
    CODE_NAMED(c, "type", t->type, NN_BOOL, type_name);
    NN_CODE_LIST(c, "shape", dims, rank, code_axis);
    nn_code_require(c, "shape", rank <= NN_MAX_RANK);
    if (c->failed)
        return;
    memmove(t->shape.dim, dims, rank * sizeof *dims);
    t->shape.rank = (int)rank;
    nn_code_require(c, "shape", nn_shape_fits(&t->shape));
    if (c->failed)
        return;
    nn_code_bytes(c, "data", &t->data, nn_bytes(t));
}

static void code_word(nn_coder *c, void *item)
{
    nn_wrong_word *word = item;
    nn_code_size(c, "index", &word->index, SIZE_MAX);
    nn_code_bits(c, "expected", &word->expected);
    nn_code_bits(c, "actual", &word->actual);
    nn_code_bits(c, "distance", &word->distance);
    nn_code_bool(c, "is_unwritten", &word->is_unwritten);
}

static void code_effect(nn_coder *c, void *item)
{
    nn_effect *effect = item;
    nn_code_object(c, "distance", &effect->distance, code_distance);
    nn_code_int(c, "value", &effect->value, effect->distance.is_known ? 0 : -1,
                (int)graph_of(c)->value_count - 1);
    nn_code_size(c, "changed", &effect->changed, SIZE_MAX);
    nn_code_size(c, "count", &effect->count, SIZE_MAX);
    nn_code_bool(c, "changes_class", &effect->changes_class);
    nn_code_size(c, "sound_class", &effect->sound_class, SIZE_MAX);
    nn_code_size(c, "faulty_class", &effect->faulty_class, SIZE_MAX);
    nn_code_real(c, "noise", &effect->noise);
    nn_code_object(c, "choice", &effect->choice, code_choice);
}

static void code_position(nn_coder *c, void *item)
{
    nn_code_size(c, "layer", item, graph_of(c)->layer_count);
}

/* A plot reads both tensors alike, and with the scales of their value. */
static bool can_be_plotted(const nn_fault *f, const nn_graph *graph)
{
    nn_tensor scaled = f->actual;
    scaled.quant = graph->values[f->value].tensor.quant;
    return nn_same_shape(&f->expected.shape, &f->actual.shape) && nn_quant_fits(&scaled);
}

static void code_rival(nn_coder *c, void *item)
{
    nn_code_text(c, "cause", item);
}

static void code_curve_point(nn_coder *c, void *item)
{
    nn_curve_point *point = item;
    nn_code_real(c, "input", &point->input);
    nn_code_real(c, "right", &point->right);
    nn_code_real(c, "dumped", &point->dumped);
}

static void code_weight(nn_coder *c, void *item)
{
    nn_wrong_weight *weight = item;
    nn_code_size(c, "channel", &weight->channel, SIZE_MAX);
    nn_code_size(c, "term", &weight->term, SIZE_MAX);
    nn_code_real(c, "right", &weight->right);
    nn_code_real(c, "used", &weight->used);
}

static void code_fault(nn_coder *c, void *item)
{
    nn_fault *f = item;
    nn_wrong_word *words = f->words;
    const char **rivals = f->rivals;
    nn_code_size(c, "dump", &f->dump, SIZE_MAX);
    code_position(c, &f->layer);
    NN_CODE_LIST(c, "layers", f->layers, f->layer_count, code_position);
    nn_code_require(c, "layers", f->layer_count > 0 && f->layer_count <= graph_of(c)->layer_count);
    nn_code_text(c, "cause", &f->cause);
    nn_code_text(c, "evidence", &f->evidence);
    NN_CODE_LIST(c, "rivals", rivals, f->rival_count, code_rival);
    nn_code_require(c, "rivals", f->rival_count <= NN_RIVALS_SHOWN);
    nn_code_int(c, "value", &f->value, 0, (int)graph_of(c)->value_count - 1);
    nn_code_bool(c, "in_accumulators", &f->in_accumulators);
    nn_code_object(c, "expected", &f->expected, code_tensor);
    nn_code_object(c, "actual", &f->actual, code_tensor);
    nn_code_size(c, "differing", &f->differing, SIZE_MAX);
    NN_CODE_LIST(c, "words", words, f->word_count, code_word);
    nn_code_require(c, "words", f->word_count <= NN_WORDS_SHOWN);
    nn_code_int(c, "word_bits", &f->word_bits, 0, 64);
    NN_CODE_LIST(c, "curve", f->curve, f->curve_count, code_curve_point);
    NN_CODE_LIST(c, "weights", f->weights, f->weight_count, code_weight);
    nn_code_object(c, "isolated", &f->isolated, code_distance);
    nn_code_object(c, "effect", &f->effect, code_effect);
    if (c->failed || !c->is_reading)
        return;
    memcpy(f->words, words, f->word_count * sizeof *words);
    memcpy((void *)f->rivals, (const void *)rivals, f->rival_count * sizeof *rivals);
    if (!can_be_plotted(f, graph_of(c)))
        f->expected.data = f->actual.data = NULL;
}

/* As a profile's accuracy section, with whether it was pinned beside it. */
static void code_device(nn_coder *c, void *item)
{
    nn_device *device = item, pinned = *device;
    bool is_pinned = device->is_pinned;
    nn_error error;
    nn_code_bool(c, "is_pinned", &is_pinned);
    pinned.is_pinned = true;
    if (c->failed)
        return;
    nn_code_require(c, "accuracy",
                    c->is_reading ? nn_read_accuracy_section(json_object_get(c->object, "accuracy"),
                                                             device, c->arena, &error) == NN_OK
                                  : json_object_set_new(c->object, "accuracy",
                                                        nn_accuracy_section_json(&pinned)) == 0);
    device->is_pinned = is_pinned;
}

/* As a profile's section, if there is one. */
static void code_fixed_point(nn_coder *c, nn_fixed_rules *rules)
{
    const json_t *section = json_object_get(c->object, "fixed");
    nn_error error;
    if (c->is_reading && section)
        nn_code_require(c, "fixed",
                        nn_read_fixed_section(section, rules, c->arena, &error) == NN_OK);
    else if (!c->is_reading && rules->is_on)
        nn_code_require(c, "fixed",
                        json_object_set_new(c->object, "fixed", nn_fixed_section_json(rules)) == 0);
}

void nn_code_diff_result(nn_coder *c, void *item)
{
    nn_diff_result *r = item;
    r->graph = graph_of(c);
    NN_CODE_LIST(c, "dumps", r->dumps, r->dump_count, code_dump);
    if (r->dump_count == 0)
        return;
    NN_CODE_LIST(c, "layers", r->layers, r->layer_count, code_layer);
    nn_code_require(c, "layers", r->layer_count == r->graph->layer_count);
    NN_CODE_LIST(c, "faults", r->faults, r->fault_count, code_fault);
    for (size_t i = 0; i < r->fault_count; i++)
        nn_code_require(c, "dump", r->faults[i].dump < r->dump_count);
    nn_code_bool(c, "has_gaps", &r->has_gaps);
    nn_code_bool(c, "exact", &r->exact);
    nn_code_text(c, "profile", &r->profile);
    nn_code_text_or_null(c, "arithmetic", &r->arithmetic);
    nn_code_text_or_null(c, "other_match", &r->other_match);
    nn_code_bool(c, "may_be_cpu", &r->may_be_cpu);
    code_format(c, "precision", &r->precision);
    nn_code_object(c, "device", &r->device, code_device);
    code_fixed_point(c, &r->fixed);
    nn_code_real(c, "noise", &r->noise);
    code_remarks(c, "notes", &r->notes);
}
