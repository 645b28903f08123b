#include "report/json.h"

#include <errno.h>
#include <math.h>
#include <string.h>

json_t *nn_json_report(void)
{
    return json_pack("{s:i}", "format", 1);
}

json_t *nn_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *nn_json_count(size_t count)
{
    return json_integer((json_int_t)count);
}

json_t *nn_json_shape(const nn_shape *shape)
{
    json_t *array = json_array();
    for (int d = 0; d < shape->rank; d++)
        nn_json_add(array, nn_json_count(shape->dim[d]));
    return array;
}

void nn_json_set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

void nn_json_add(json_t *array, json_t *value)
{
    json_array_append_new(array, value);
}

nn_status nn_json_print(json_t *report, FILE *stream, nn_error *error)
{
    if (!report)
        return nn_out_of_memory(error);
    bool failed = json_dumpf(report, stream, JSON_INDENT(1)) != 0 || fputc('\n', stream) == EOF;
    json_decref(report);
    return failed ? nn_fail(error, NN_IO, "cannot write the report: %s", strerror(errno)) : NN_OK;
}
