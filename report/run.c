#include "report/run.h"

#include "report/info.h"
#include "report/text.h"

#include <math.h>

enum { TOP = 5, SHOWN_VALUES = 16, SHOWN_ROWS = 8 };

static size_t value_count(const nn_tensor *t)
{
    return nn_type_in(t->type, NN_ANY_TYPE) ? nn_count(t) : 0;
}

static bool has_classes(const nn_tensor *t, const nn_labels *labels)
{
    return labels && value_count(t) > 0 && nn_labels_fit(labels, nn_class_count(t));
}

size_t nn_class_count(const nn_tensor *tensor)
{
    int d = tensor->shape.rank - 1;
    while (d > 0 && tensor->shape.dim[d] == 1)
        d--;
    return d < 0 ? 1 : tensor->shape.dim[d];
}

/* The best classes of one row, the earlier of equals first and NaN last. */
static size_t find_top(const nn_tensor *t, size_t row, size_t top[TOP])
{
    size_t classes = nn_class_count(t), count = 0;
    for (size_t c = 0; c < classes; c++) {
        double score = nn_real_at(t, row * classes + c).value;
        size_t place = count;
        for (; place > 0 && !isnan(score) &&
               !(score <= nn_real_at(t, row * classes + top[place - 1]).value);
             place--)
            if (place < TOP)
                top[place] = top[place - 1];
        if (place < TOP)
            top[place] = c;
        count += count < TOP;
    }
    return count;
}

static void print_classes(FILE *stream, const nn_tensor *t, const nn_labels *labels)
{
    size_t classes = nn_class_count(t), rows = nn_count(t) / classes, top[TOP];
    for (size_t row = 0; row < rows && row < SHOWN_ROWS; row++) {
        if (rows > 1)
            fprintf(stream, " row %zu\n", row);
        for (size_t k = 0, count = find_top(t, row, top); k < count; k++)
            fprintf(stream, "  %10.5g  %4zu  %s\n", nn_real_at(t, row * classes + top[k]).value,
                    top[k], nn_short_name(nn_label_of(labels, classes, top[k]), 70).text);
    }
    if (rows > SHOWN_ROWS)
        fprintf(stream, " and %zu more rows\n", rows - SHOWN_ROWS);
}

static void print_values(FILE *stream, const nn_tensor *t)
{
    size_t count = value_count(t), shown = count <= SHOWN_VALUES ? count : SHOWN_VALUES / 2;
    for (size_t i = 0; i < shown; i++) {
        fputs(i == 0 ? "  " : " ", stream);
        if (nn_is_float(t) || nn_is_quantized(t))
            fprintf(stream, "%.6g", nn_real_at(t, i).value);
        else
            fprintf(stream, "%lld", (long long)nn_int_at(t, i));
    }
    fputs(shown < count ? " ...\n" : count > 0 ? "\n" : "", stream);

    double low = INFINITY, high = -INFINITY;
    size_t highest = 0, nans = 0;
    for (size_t i = 0; i < count; i++) {
        double value = nn_real_at(t, i).value;
        nans += isnan(value) != 0;
        low = value < low ? value : low;
        if (value > high)
            high = value, highest = i;
    }
    if (count > 1 && nans < count)
        fprintf(stream, "  from %.6g to %.6g, the largest at index %zu\n", low, high, highest);
    if (nans > 0)
        fprintf(stream, "  %zu of %zu values are NaN\n", nans, count);
}

void nn_print_output(FILE *stream, const nn_value *value, const nn_tensor *tensor,
                     const nn_labels *labels)
{
    fprintf(stream, "%s: %s%s\n", *value->name ? nn_short_name(value->name, 60).text : "output",
            nn_tensor_label(tensor).text, nn_is_quantized(tensor) ? ", dequantized" : "");
    if (has_classes(tensor, labels))
        print_classes(stream, tensor, labels);
    else
        print_values(stream, tensor);
}

static json_t *classes_json(const nn_tensor *t, const nn_labels *labels)
{
    json_t *list = json_array();
    size_t classes = nn_class_count(t), top[TOP];
    for (size_t row = 0; row < nn_count(t) / classes; row++)
        for (size_t k = 0, count = find_top(t, row, top); k < count; k++)
            nn_json_add(list,
                        json_pack("{s:o,s:o,s:o,s:o}", "row", nn_json_count(row), "class",
                                  nn_json_count(top[k]), "label",
                                  nn_json_text(nn_label_of(labels, classes, top[k])), "score",
                                  nn_json_number(nn_real_at(t, row * classes + top[k]).value)));
    return list;
}

json_t *nn_output_json(const nn_value *value, const nn_tensor *tensor, const nn_labels *labels)
{
    json_t *output = nn_tensor_json(value, tensor), *values = json_array();
    if (has_classes(tensor, labels))
        nn_json_set(output, "top", classes_json(tensor, labels));
    for (size_t i = 0; i < value_count(tensor); i++)
        nn_json_add(values, nn_is_float(tensor) ? nn_json_number(nn_real_at(tensor, i).value)
                                                : json_integer(nn_int_at(tensor, i)));
    nn_json_set(output, "values", values);
    return output;
}
