/* Rules that hold each layer against the target's tables. */
#include "validate/check/rule.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const nn_target_ops *native, *rewritten; /* the earliest row of each kind with its type */
    bool is_named;                           /* in any type */
} support;

static support support_for(const nn_target *target, const nn_layer_view *v)
{
    support found = {0};
    for (const nn_target_ops *row = target->ops; row && row->names; row++) {
        if (!nn_names_operator(row->names, v->layer->source_op))
            continue;
        found.is_named = true;
        const nn_target_ops **best = row->rewrite ? &found.rewritten : &found.native;
        if ((!v->x || nn_type_in(v->x->type, row->types)) &&
            (!*best || row->level < (*best)->level))
            *best = row;
    }
    return found;
}

static bool is_available(const nn_checker *c, const nn_target_ops *row)
{
    return row && (c->options.feature_level == 0 || row->level <= c->options.feature_level);
}

static bool is_on_cpu(const nn_checker *c, const nn_layer_view *v)
{
    return c->g->fallbacks[v->position].layer != NULL;
}

static const nn_check_rule *rule_for(const nn_target_limit *limit)
{
    if (limit->level > 0)
        return &nn_check_feature_level;
    if (strcmp(limit->measure, "version") == 0)
        return &nn_check_unsupported_op;
    return strcmp(limit->measure, "rank") == 0 ? &nn_check_rank_limit : &nn_check_op_limits;
}

/* Reports the first limit of the rule at work that the layer passes. */
static nn_status find_passed_limit(nn_checker *c, const nn_layer_view *v)
{
    for (const nn_target_limit *limit = c->target->limits; limit && limit->measure; limit++) {
        double value = rule_for(limit) == c->rule ? nn_past_limit(c, limit, v) : 0;
        if (value == 0)
            continue;
        const char *meaning = nn_find_measure(limit->measure)->meaning;
        if (limit->rewrite)
            return nn_find_as(c, NN_SEVERITY_NOTE, v, NN_OMITTED,
                              "%s is %.15g, above %.15g, so the tool chain uses %s", meaning, value,
                              limit->max, limit->rewrite);
        return nn_refuse(c, v, NN_OMITTED, "%s is %.15g, and the target takes up to %.15g", meaning,
                         value, limit->max);
    }
    return NN_OK;
}

static nn_status find_unsupported(nn_checker *c, const nn_layer_view *v)
{
    support s = support_for(c->target, v);
    const char *op = v->layer->source_op;
    if (!s.is_named)
        return nn_refuse(c, v, NN_OMITTED, "the target has no %s", op);
    if (is_on_cpu(c, v))
        return NN_OK; /* an earlier rule has said what is wrong with its type or form */
    if (!s.native && !s.rewritten)
        return nn_refuse(c, v, NN_OMITTED, "the target has no %s for %s", op,
                         nn_types[v->x->type].name);
    if (!s.native)
        return nn_find_as(c, NN_SEVERITY_NOTE, v, NN_OMITTED,
                          "the target has no %s; the tool chain puts %s in its place", op,
                          s.rewritten->rewrite);
    if (s.rewritten && s.native->level > c->options.feature_level)
        return nn_find_as(c, NN_SEVERITY_NOTE, v, NN_OMITTED,
                          "below feature level %d there is no %s; the tool chain puts %s in its "
                          "place",
                          s.native->level, op, s.rewritten->rewrite);
    return find_passed_limit(c, v);
}

static nn_status unsupported_op(nn_checker *c)
{
    if (c->target->onnx_only && c->model->source != NN_SOURCE_ONNX && c->g->index == 0)
        NN_TRY(nn_find_as(c, NN_SEVERITY_NOTE, NULL, NN_OMITTED,
                          "the target takes only ONNX; each operator is judged as the one that it "
                          "would be converted to"));
    for (size_t l = 0; c->target->ops && l < c->g->graph->layer_count; l++)
        if (nn_needs_placing(&c->g->views[l]))
            NN_TRY(find_unsupported(c, &c->g->views[l]));
    return NN_OK;
}

const nn_check_rule nn_check_unsupported_op = {
    "unsupported-op",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "The operator, its version or its type is missing from the target's table. One "
                 "that the tool chain rewrites is a note.",
    .harm = "It runs on the CPU. A rewritten one stays on the NPU, and may round differently.",
    .fix = "Replace the operator, or fold it away when exporting.",
    .graph = unsupported_op,
};

typedef struct {
    int level;
    const char *rewrite; /* what spares the layer from the CPU below that level, or NULL */
    char what[160];
} need;

/* A need with no way round it outranks one that has, if the chosen level misses both. */
static void raise_need(const nn_checker *c, need *most, const need *other)
{
    int chosen = c->options.feature_level;
    bool both_missed = chosen > 0 && most->level > chosen && other->level > chosen;
    if (both_missed && !most->rewrite != !other->rewrite ? !other->rewrite
                                                         : other->level > most->level)
        *most = *other;
}

static need need_of(const nn_checker *c, const nn_layer_view *v)
{
    support s = support_for(c->target, v);
    const nn_target_ops *row = s.native ? s.native : s.rewritten;
    if (!row || !nn_needs_placing(v))
        return (need){0};
    need most = {row->level, is_available(c, s.rewritten) ? s.rewritten->rewrite : NULL};
    snprintf(most.what, sizeof most.what, "%s in %s", v->layer->source_op,
             v->x ? nn_types[v->x->type].name : "any type");
    for (const nn_target_limit *limit = c->target->limits; limit && limit->measure; limit++) {
        double value = limit->level > 0 ? nn_past_limit(c, limit, v) : 0;
        if (value == 0)
            continue;
        need other = {limit->level, limit->rewrite};
        const char *meaning = nn_find_measure(limit->measure)->meaning;
        if (limit->max == 0 && value == 1)
            snprintf(other.what, sizeof other.what, "%s", meaning);
        else
            snprintf(other.what, sizeof other.what, "%s, %g,", meaning, value);
        raise_need(c, &most, &other);
    }
    return most;
}

static nn_status find_missed_level(nn_checker *c, const nn_layer_view *v, const need *n)
{
    int chosen = c->options.feature_level;
    if (n->rewrite)
        return nn_find(c, v, NN_OMITTED,
                       "%s needs feature level %d; at %d the tool chain has to use %s", n->what,
                       n->level, chosen, n->rewrite);
    return nn_refuse(c, v, NN_OMITTED, "%s needs feature level %d, not %d", n->what, n->level,
                     chosen);
}

static nn_status feature_level(nn_checker *c)
{
    need most = {0};
    const nn_layer_view *neediest = NULL;
    for (size_t l = 0; l < c->g->graph->layer_count; l++) {
        need n = need_of(c, &c->g->views[l]);
        if (c->options.feature_level > 0 && n.level > c->options.feature_level)
            NN_TRY(find_missed_level(c, &c->g->views[l], &n));
        if (n.level > most.level) {
            most = n;
            neediest = &c->g->views[l];
        }
    }
    if (c->options.feature_level > 0 || !neediest)
        return NN_OK;
    return nn_find_as(c, NN_SEVERITY_NOTE, neediest, NN_OMITTED,
                      "%s needs feature level %d, and nothing else needs more", most.what,
                      most.level);
}

const nn_check_rule nn_check_feature_level = {
    "feature-level",
    NN_SEVERITY_ERROR,
    NN_FOR_SOME_TARGETS,
    .condition = "A layer needs a higher feature level than --feature-level. Without that flag, a "
                 "note gives the lowest level that has every layer.",
    .harm = "Older devices refuse the layer.",
    .fix = "Raise the app's minimum Android version (NNAPI's level 3 is Android 10, and 4 is "
           "Android 11), or use uint8.",
    .graph = feature_level,
};

const nn_check_rule nn_check_rank_limit = {
    "rank-limit",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "An activation has more axes than the target takes for that operator.",
    .harm = "The layer runs on the CPU.",
    .fix = "Merge axes.",
    .layer = find_passed_limit,
};

const nn_check_rule nn_check_op_limits = {
    "op-limits",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "A kernel, a stride or a size passes one of the target's limits.",
    .harm = "The layer runs on the CPU.",
    .fix = "Split or reshape the layer.",
    .layer = find_passed_limit,
};
