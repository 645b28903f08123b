#include "validate/diff/evidence/fixed_point.h"

#include "interp/fixed_layers.h"

#include <math.h>

enum { FLOAT32_BITS = 24, EVERY_ROLE = (2 << NN_FIXED_DISTANCES) - 1 };

static int fraction_bits_of(double value)
{
    int exponent, bits = FLOAT32_BITS;
    for (int64_t digits = (int64_t)ldexp(frexp(value, &exponent), bits); digits % 2 == 0;
         digits /= 2)
        bits--;
    return bits - exponent;
}

nn_fixed_grid nn_fixed_grid_of(const nn_tensor *tensor)
{
    /* Half of the values use the last bit, or a quarter of the products of two that do. */
    enum { FINEST = 48, LEAST_SHARE = 8 };
    nn_fixed_grid grid = {0};
    size_t finest = 0;
    for (size_t i = 0, count = tensor->type == NN_F32 ? nn_count(tensor) : 0; i < count; i++) {
        double value = nn_real_at(tensor, i).value;
        if (!isfinite(value))
            return (nn_fixed_grid){.nonzero = count};
        if (value == 0)
            continue;
        int bits = fraction_bits_of(value);
        if (grid.nonzero++ == 0 || bits > grid.fraction_bits)
            grid.fraction_bits = bits, finest = 0;
        finest += bits == grid.fraction_bits;
    }
    grid.is_fixed = finest * LEAST_SHARE > grid.nonzero && grid.fraction_bits <= FINEST;
    return grid;
}

bool nn_is_same_fixed(double expected, double actual, int fraction_bits)
{
    return expected == actual || (fabs(actual) > ldexp(1, FLOAT32_BITS - fraction_bits) &&
                                  nextafterf((float)actual, (float)expected) == (float)expected);
}

bool nn_are_same_fixed(const nn_tensor *expected, const nn_tensor *actual)
{
    nn_fixed_grid grid = nn_fixed_grid_of(expected);
    bool are_same = expected->type == NN_F32 && actual->type == NN_F32 &&
                    nn_count(expected) == nn_count(actual);
    for (size_t i = 0, count = nn_count(actual); are_same && i < count; i++)
        are_same = nn_is_same_fixed(nn_real_at(expected, i).value, nn_real_at(actual, i).value,
                                    grid.is_fixed ? grid.fraction_bits : -FLOAT32_BITS * 8);
    return are_same;
}

static void widen(nn_fixed_format *format)
{
    enum { SPARE_BITS = 64 };
    if (format->width > 0)
        *format = (nn_fixed_format){format->width + SPARE_BITS, format->integer_bits + SPARE_BITS,
                                    false, format->rounding};
}

static void widen_layer(nn_fixed_layer *formats, unsigned roles)
{
    for (int role = 0; role < NN_FIXED_ROLES; role++)
        if (roles & NN_BIT(role))
            widen(&formats->role[role]);
    for (int k = 0; k < NN_SOFTMAX_CASTS; k++)
        if (roles &
            NN_BIT(k == NN_SOFTMAX_DISTANCE ? NN_FIXED_DISTANCES : (int)NN_FIXED_ACCUMULATOR))
            widen(&formats->softmax[k]);
}

static nn_fixed_format format_of_role(const nn_fixed_layer *formats, int role)
{
    if (role == NN_FIXED_DISTANCES)
        return formats->softmax[NN_SOFTMAX_DISTANCE];
    if (role == NN_FIXED_ACCUMULATOR && formats->role[role].width <= 0)
        return formats->softmax[NN_SOFTMAX_SUM];
    return role < NN_FIXED_ROLES ? formats->role[role] : (nn_fixed_format){0};
}

/* A layer's formats come with its method, so the profile's rules serve only the inputs. */
static nn_status widen_inputs(nn_fixed_rules *rules, nn_arena *arena, nn_error *error)
{
    nn_fixed_entry *entries;
    NN_NEW(arena, error, entries, rules->entry_count);
    for (size_t e = 0; e < rules->entry_count; e++) {
        entries[e] = rules->entries[e];
        widen(&entries[e].formats.role[NN_FIXED_RESULT]);
    }
    rules->entries = entries;
    widen(&rules->usual.role[NN_FIXED_RESULT]);
    return NN_OK;
}

/* Only layer `narrow` keeps the roles that are not in `widened`; or all do, if it is no layer. */
static nn_status run_widened(const nn_layer_span *span, const nn_fixed_rules *rules,
                             unsigned widened, size_t narrow, const nn_row_sample *sample,
                             nn_arena *arena, nn_tensor *result)
{
    const nn_replay *replay = span->replay;
    nn_profile profile = replay->profiles[0];
    nn_pass pass;
    profile.fixed = *rules;
    if (widened & NN_BIT(NN_FIXED_INPUTS))
        NN_TRY(widen_inputs(&profile.fixed, arena, replay->error));
    NN_TRY(nn_pass_start(span, arena, &pass));
    for (size_t k = 0; k < span->count; k++) {
        nn_layer_call call;
        nn_fixed_layer formats;
        NN_TRY(nn_pass_call(span, &pass, k, arena, &call));
        NN_TRY(nn_fixed_layer_of(rules, replay->graph, call.layer, &formats, replay->error));
        widen_layer(&formats, narrow < span->count && k != narrow ? EVERY_ROLE : widened);
        call.method.profile = &profile;
        call.method.fixed = &formats;
        call.sample = k + 1 == span->count ? sample : NULL;
        NN_TRY(nn_call_run(&call, NULL, arena, &pass.outputs[k]));
    }
    *result = pass.outputs[span->count - 1][0];
    return NN_OK;
}

nn_status nn_run_in_fixed_point(const nn_layer_span *span, const nn_fixed_rules *rules,
                                const nn_row_sample *sample, nn_arena *arena, nn_tensor *result)
{
    return run_widened(span, rules, 0, span->count, sample, arena, result);
}

static size_t count_changes(const nn_tensor *a, const nn_tensor *b)
{
    size_t changed = 0;
    for (size_t i = 0, count = nn_count(a); i < count; i++) {
        double x = nn_real_at(a, i).value, y = nn_real_at(b, i).value;
        changed += x != y && !(isnan(x) && isnan(y));
    }
    return changed;
}

nn_status nn_find_fixed_overflow(const nn_layer_span *span, nn_arena *arena,
                                 nn_fixed_overflow *found)
{
    /* In the order in which values pass through them. */
    static const int roles[] = {NN_FIXED_INPUTS,    NN_FIXED_WEIGHTS,     NN_FIXED_BIAS,
                                NN_FIXED_DISTANCES, NN_FIXED_ACCUMULATOR, NN_FIXED_RESULT};
    const nn_replay *replay = span->replay;
    const nn_fixed_rules *rules = &replay->profiles[0].fixed;
    nn_tensor result;
    NN_TRY(run_widened(span, rules, EVERY_ROLE, span->count, NULL, arena, &found->unlimited));
    NN_TRY(nn_run_in_fixed_point(span, rules, NULL, arena, &result));
    found->changed = count_changes(&result, &found->unlimited);
    for (size_t turn = 0; found->changed > 0 && turn < span->count * NN_LENGTH(roles); turn++) {
        nn_fixed_layer formats;
        found->layer = turn / NN_LENGTH(roles);
        found->role = roles[turn % NN_LENGTH(roles)];
        NN_TRY(nn_fixed_layer_of(rules, replay->graph, nn_span_layer(span, found->layer), &formats,
                                 replay->error));
        found->format = format_of_role(&formats, found->role);
        NN_TRY(run_widened(span, rules, EVERY_ROLE & ~NN_BIT(found->role), found->layer, NULL,
                           arena, &result));
        if (count_changes(&result, &found->unlimited) > 0)
            break;
    }
    return NN_OK;
}
