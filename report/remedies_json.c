#include "report/remedies.h"

#include <math.h>

static json_t *decibels(double value)
{
    return nn_json_number(round(1000 * value) / 1000);
}

static json_t *with_cost(json_t *object, nn_cost cost)
{
    nn_json_set(object, "bytes", json_integer(llround(cost.bytes)));
    nn_json_set(object, "multiply_adds", nn_json_number(cost.multiply_adds));
    nn_json_set(object, "wide_multiply_adds", nn_json_number(cost.wide_multiply_adds));
    nn_json_set(object, "wide_layers", json_integer(llround(cost.wide_layers)));
    return object;
}

static json_t *remedy_json(nn_remedy remedy, const char *key, json_t *place, double gain,
                           nn_cost cost)
{
    return with_cost(json_pack("{so so so}", "remedy", nn_json_choice(NN_REMEDY_NAMES, (int)remedy),
                               key, place, "gain_db", decibels(gain)),
                     cost);
}

json_t *nn_advice_json(const nn_advice *a)
{
    if (!a)
        return json_null();
    json_t *tried = json_array();
    for (size_t i = 0; i < a->count; i++) {
        const nn_tried_remedy *t = &a->tried[i];
        nn_json_add(tried, remedy_json(t->remedy, "op",
                                       t->op == NN_EVERY_LAYER ? json_null() : json_integer(t->op),
                                       t->gain, t->cost));
    }
    return json_pack("{so so so so so}", "not_tried", nn_json_text(a->not_tried), "fitted_inputs",
                     nn_json_count(a->fitted_inputs), "measured_inputs",
                     nn_json_count(a->measured_inputs), "bytes_before",
                     json_integer(llround(a->cost.bytes)), "tried", tried);
}

static json_t *changes_json(const nn_fix *fix)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < fix->change_count; i++) {
        const nn_change *change = &fix->changes[i];
        json_t *ops = json_array();
        for (size_t k = 0; k < change->op_count; k++)
            nn_json_add(ops, json_integer(change->ops[k]));
        nn_json_add(changes, remedy_json(change->remedy, "ops", ops, change->gain, change->cost));
    }
    return changes;
}

static json_t *ratios_json(const char *key, json_t *what, nn_before_after snr)
{
    return json_pack("{so so so}", key, what, "snr_db", decibels(snr.after), "snr_db_before",
                     decibels(snr.before));
}

static json_t *accuracy_json(const nn_fix *fix)
{
    double count = (double)fix->labelled;
    if (count == 0)
        return json_null();
    return json_pack("{so sf sf so}", "inputs", nn_json_count(fix->labelled), "float",
                     (double)fix->float_right / count, "quantized", fix->right.before / count,
                     "repaired", nn_json_number(fix->path ? fix->right.after / count : NAN));
}

json_t *nn_fix_json(const nn_comparison *c)
{
    const nn_fix *fix = c->fix;
    if (!fix)
        return json_null();
    json_t *root = ratios_json("file", nn_json_text(fix->path), fix->snr), *outputs = json_array(),
           *layers = json_array();
    for (size_t k = 0; k < c->output_count; k++)
        nn_json_add(outputs,
                    ratios_json("name", nn_json_text(c->outputs[k].name), fix->outputs[k]));
    for (size_t i = 0; i < c->layer_count; i++)
        nn_json_add(layers, ratios_json("op", json_integer(c->layers[i].op), fix->layers[i]));
    nn_json_set(root, "parts_snr_db", decibels(fix->parts.after));
    nn_json_set(root, "parts_snr_db_before", decibels(fix->parts.before));
    nn_json_set(root, "margin_db", decibels(fix->margin));
    nn_json_set(root, "not_written", nn_json_text(fix->not_written));
    nn_json_set(root, "target", nn_json_text(fix->target));
    nn_json_set(root, "fitted_inputs", nn_json_count(fix->fitted_inputs));
    nn_json_set(root, "measured_inputs", nn_json_count(fix->measured_inputs));
    nn_json_set(root, "trials", nn_json_count(fix->trials));
    nn_json_set(root, "bytes_before", json_integer(llround(fix->cost.bytes)));
    with_cost(root, fix->change_count > 0 ? fix->changes[fix->change_count - 1].cost : fix->cost);
    nn_json_set(root, "changes", changes_json(fix));
    nn_json_set(root, "accuracy", accuracy_json(fix));
    nn_json_set(root, "outputs", outputs);
    nn_json_set(root, "layers", layers);
    return root;
}
