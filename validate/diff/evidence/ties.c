#include "validate/diff/evidence/ties.h"

#include "kernels/registry.h"
#include "validate/diff/evidence/distance.h"

#include <math.h>

/* A node's output in the dump and under the profile. Both are NULL if it is not dumped. */
typedef struct {
    const nn_tensor *actual, *expected;
} output_pair;

static output_pair node_output(const nn_layer_span *span, const nn_layer_call *call,
                               const nn_tensor *results, size_t k)
{
    for (size_t i = 0; k < call->node->out.count && i < call->layer->out.count; i++) {
        const nn_tensor *actual = nn_span_actual(span, i);
        if (call->layer->out.id[i] == call->node->out.id[k] && actual &&
            nn_count(actual) == nn_count(&results[i]))
            return (output_pair){actual, &results[i]};
    }
    return (output_pair){0};
}

/* Whether each index is of a value equal to the profile's pick, and no row has one twice. */
static bool picks_equal_values(const nn_tensor *x, int axis, output_pair indices)
{
    size_t length = x->shape.dim[axis], inner = nn_span(&x->shape, axis + 1, x->shape.rank);
    size_t count = nn_count(indices.actual), rows = length > 0 ? nn_count(x) / length : 0;
    size_t picks = rows > 0 ? count / rows : 0;
    for (size_t i = 0; picks > 0 && i < count; i++) {
        int64_t theirs = nn_int_at(indices.actual, i), ours = nn_int_at(indices.expected, i);
        size_t first = i / (inner * picks) * length * inner + i % inner;
        if (theirs < 0 || (uint64_t)theirs >= length || ours < 0 || (uint64_t)ours >= length ||
            nn_stored_at(x, first + (size_t)theirs * inner) !=
                nn_stored_at(x, first + (size_t)ours * inner))
            return false;
        for (size_t before = 1; before <= i / inner % picks; before++)
            if (nn_int_at(indices.actual, i - before * inner) == theirs)
                return false;
    }
    return picks > 0;
}

static nn_picks compare_indices(const nn_layer_span *span, const nn_layer_call *call,
                                const nn_tensor *results, const nn_variant *operands)
{
    bool is_topk = call->node->op == &nn_op_topk_v2;
    const nn_tensor *x = &operands->in[0];
    output_pair indices = node_output(span, call, results, is_topk);
    output_pair values = is_topk ? node_output(span, call, results, 0) : (output_pair){0};
    int64_t axis = operands->params.axis;
    if (!is_topk && operands->in[1].data && nn_count(&operands->in[1]) == 1)
        axis = nn_int_at(&operands->in[1], 0);
    axis += axis < 0 ? x->shape.rank : 0;
    if (!indices.actual || axis < 0 || axis >= x->shape.rank)
        return NN_NO_PICKS;
    bool are_equal = (!values.actual || nn_same_bits(values.actual, values.expected)) &&
                     picks_equal_values(x, (int)axis, indices);
    return are_equal ? NN_EQUAL_PICKS : NN_OTHER_PICKS;
}

enum { SCORES, BOXES, LABELS, COUNTS, DETECTION_OUTPUTS };

static bool is_same_detection(const output_pair *o, size_t theirs, size_t ours, double tolerance)
{
    for (size_t k = SCORES; k <= LABELS; k++) {
        size_t width = k == BOXES ? 4 : 1;
        for (size_t i = 0; i < width; i++) {
            double expected = nn_real_at(o[k].expected, ours * width + i).value;
            if (!(fabs(nn_real_at(o[k].actual, theirs * width + i).value - expected) <=
                  tolerance * fmax(1, fabs(expected))))
                return false;
        }
    }
    return true;
}

static size_t count_equal_scores(const nn_tensor *scores, double score)
{
    size_t equal = 0;
    for (size_t i = 0, count = nn_count(scores); i < count; i++)
        equal += fabs(nn_real_at(scores, i).value - score) <= 1e-6 * fabs(score);
    return equal;
}

/* Rows after the count are not looked at: back ends leave them unwritten. */
static nn_picks compare_detections(const nn_layer_call *call, const output_pair *o,
                                   const nn_variant *operands)
{
    double unit = nn_unit_roundoff(nn_precision_of(&call->method), NN_NEAREST_EVEN);
    double tolerance = fmax(8 * unit, 0x1p-16);
    size_t images = nn_count(o[COUNTS].actual), rows = nn_count(o[SCORES].actual) / images;
    size_t per_box = operands->params.detection.tflite_classes > 0 &&
                             operands->params.detection.classes_per_box > 1
                         ? (size_t)operands->params.detection.classes_per_box
                         : 1;
    for (size_t image = 0; image < images; image++) {
        size_t first = image * rows, used = (size_t)nn_int_at(o[COUNTS].expected, image) * per_box;
        size_t end = first + (used < rows ? used : rows);
        for (size_t row = first; row < end; row++) {
            double score = nn_real_at(o[SCORES].expected, row).value;
            bool is_found = false;
            for (size_t theirs = first; theirs < end && !is_found; theirs++)
                is_found = nn_real_at(o[SCORES].expected, theirs).value == score &&
                           is_same_detection(o, theirs, row, tolerance);
            if (is_found)
                continue;
            bool is_tied = fabs(nn_real_at(o[SCORES].actual, row).value - score) <= tolerance &&
                           count_equal_scores(&operands->in[0], score) > 1;
            return is_tied ? NN_TIED_PICKS : NN_OTHER_PICKS;
        }
        if (nn_int_at(o[COUNTS].actual, image) != nn_int_at(o[COUNTS].expected, image))
            return NN_OTHER_PICKS;
    }
    return NN_EQUAL_PICKS;
}

nn_status nn_compare_picks(const nn_layer_span *span, const nn_layer_call *call,
                           const nn_tensor *results, nn_arena *arena, nn_picks *picks)
{
    const nn_op *op = call->node ? call->node->op : NULL;
    *picks = NN_NO_PICKS;
    if (op != &nn_op_argmax && op != &nn_op_argmin && op != &nn_op_topk_v2 &&
        op != &nn_op_detection_postprocessing)
        return NN_OK;
    nn_variant operands;
    NN_TRY(nn_call_operands(call, arena, &operands));
    if (op != &nn_op_detection_postprocessing) {
        *picks = compare_indices(span, call, results, &operands);
        return NN_OK;
    }
    output_pair outputs[DETECTION_OUTPUTS];
    for (size_t k = 0; k < DETECTION_OUTPUTS; k++) {
        outputs[k] = node_output(span, call, results, k);
        if (!outputs[k].actual || nn_count(outputs[k].actual) == 0)
            return NN_OK;
    }
    *picks = compare_detections(call, outputs, &operands);
    return NN_OK;
}
