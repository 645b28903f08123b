#include "formats/config/advice_json.h"

#define DAMAGED "its advice is damaged; run that shard again"

static json_t *cost_json(nn_cost c)
{
    return json_pack("[ffff]", c.bytes, c.multiply_adds, c.wide_multiply_adds, c.wide_layers);
}

json_t *nn_stored_advice(const nn_advice *a)
{
    if (!a)
        return json_null();
    json_t *tried = json_array();
    for (const nn_tried_remedy *t = a->tried; t && t < a->tried + a->count; t++)
        json_array_append_new(tried,
                              json_pack("[oifo]", nn_json_choice(NN_REMEDY_NAMES, (int)t->remedy),
                                        t->op, t->gain, cost_json(t->cost)));
    return json_pack("{so si si so so}", "tried", tried, "fitted", (int)a->fitted_inputs,
                     "measured", (int)a->measured_inputs, "cost", cost_json(a->cost), "not_tried",
                     nn_json_text(a->not_tried));
}

static bool read_cost(json_t *json, nn_cost *c)
{
    const double most = 1e18;
    return json_unpack(json, "[FFFF!]", &c->bytes, &c->multiply_adds, &c->wide_multiply_adds,
                       &c->wide_layers) == 0 &&
           c->bytes >= 0 && c->bytes < most && c->wide_multiply_adds >= 0 &&
           c->wide_multiply_adds <= c->multiply_adds && c->multiply_adds < most &&
           c->wide_layers >= 0 && c->wide_layers < most;
}

nn_status nn_read_stored_advice(json_t *json, nn_advice **advice, nn_arena *arena, nn_error *error)
{
    json_t *tried, *cost, *not_tried;
    int fitted, measured;
    if (!json || json_is_null(json))
        return NN_OK;
    NN_NEW(arena, error, *advice, 1);
    nn_advice *a = *advice;
    NN_CHECK(error,
             json_unpack(json, "{so si si so so}", "tried", &tried, "fitted", &fitted, "measured",
                         &measured, "cost", &cost, "not_tried", &not_tried) == 0 &&
                 json_is_array(tried) && fitted >= 0 && measured >= 0 && read_cost(cost, &a->cost),
             DAMAGED);
    a->fitted_inputs = (size_t)fitted;
    a->measured_inputs = (size_t)measured;
    if (json_is_string(not_tried) &&
        !(a->not_tried = nn_arena_format(arena, "%s", json_string_value(not_tried))))
        return nn_out_of_memory(error);
    for (size_t i = 0; i < json_array_size(tried); i++) {
        nn_tried_remedy t;
        const char *name;
        NN_CHECK(error,
                 json_unpack(json_array_get(tried, i), "[siFo!]", &name, &t.op, &t.gain, &cost) ==
                         0 &&
                     read_cost(cost, &t.cost) && nn_choice_position(NN_REMEDY_NAMES, name) >= 0,
                 DAMAGED);
        t.remedy = (nn_remedy)nn_choice_position(NN_REMEDY_NAMES, name);
        NN_APPEND(arena, error, a->tried, a->count, t);
    }
    return NN_OK;
}
