#include "validate/diff/explain/curve.h"

#include "base/choices.h"

#include <math.h>

#define FUNCTIONS                                                                                  \
    "LOGISTIC|TANH|GELU|ERF|ELU|SOFTPLUS|HARD_SWISH|EXP|LOG|SQRT|RSQRT|SIN|COS|ATAN|LEAKY_RELU|"   \
    "RELU|RELU6"

enum { POINTS = 96 };

static const nn_tensor *input_of_function(const nn_layer_call *call, const nn_fault *f)
{
    const nn_tensor *x = call->layer->in.count > 0 ? call->inputs[0] : NULL;
    return call->node && nn_choice_position(FUNCTIONS, call->node->op->name) >= 0 && x && x->data &&
                   nn_same_shape(&x->shape, &f->expected.shape) &&
                   nn_same_shape(&x->shape, &f->actual.shape)
               ? x
               : NULL;
}

nn_status nn_trace_curve(const nn_layer_span *span, const nn_pass *pass, nn_arena *arena,
                         nn_fault *f)
{
    nn_layer_call call;
    NN_TRY(nn_pass_call(span, pass, span->count - 1, arena, &call));
    const nn_tensor *x = span->hidden_roundings == 0 ? input_of_function(&call, f) : NULL;
    size_t count = x ? nn_count(x) : 0;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double input = nn_real_at(x, i).value;
        low = isfinite(input) ? fmin(low, input) : low;
        high = isfinite(input) ? fmax(high, input) : high;
    }
    if (!(low < high))
        return NN_OK;
    double step = (high - low) / (POINTS - 1);
    NN_NEW(span->replay->arena, call.error, f->curve, POINTS);
    f->curve_count = POINTS;
    for (size_t k = 0; k < POINTS; k++)
        f->curve[k] = (nn_curve_point){low + step * (double)k, NAN, NAN};
    for (size_t i = 0; i < count; i++) {
        double place = round((nn_real_at(x, i).value - low) / step);
        double right = nn_real_at(&f->expected, i).value, dumped = nn_real_at(&f->actual, i).value;
        nn_curve_point *p = isfinite(place + right + dumped) ? &f->curve[(size_t)place] : NULL;
        if (p && !(fabs(dumped - right) <= fabs(p->dumped - p->right)))
            *p = (nn_curve_point){p->input, right, dumped};
    }
    return NN_OK;
}
