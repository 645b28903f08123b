/* The file in which a dump keeps its NNAPI model. docs/nnapi.md gives the layout. */
#ifndef NN_INTERP_NNAPI_GRAPH_FILE_H
#define NN_INTERP_NNAPI_GRAPH_FILE_H

#include "interp/nnapi/graph.h"

#define NN_NNAPI_MAGIC "\x89NNAPI\r\n"
enum { NN_NNAPI_MAGIC_BYTES = 8, NN_NNAPI_FILE_VERSION = 1, NN_NNAPI_DATA_ALIGNMENT = 16 };

bool nn_is_nnapi(const void *bytes, size_t size);
/* Fills a model that has just been started. */
nn_status nn_read_nnapi(nn_builder *b, const void *bytes, size_t size);

/* Writes a finished graph and those that it calls. The bytes come from `arena`. */
nn_status nn_nnapi_save(const nn_nnapi_graph *graph, nn_arena *arena, unsigned char **bytes,
                        size_t *size, nn_error *error);

#endif
