/* An unfinished result of diff, member by member. A member that nn_diff_merge takes needs a line in
 * diff_result_json.c. */
#ifndef NN_FORMATS_CONFIG_DIFF_RESULT_JSON_H
#define NN_FORMATS_CONFIG_DIFF_RESULT_JSON_H

#include "formats/io/coder.h"

/* For an nn_diff_result. The coder's context is its graph. */
nn_code_members nn_code_diff_result;

#endif
