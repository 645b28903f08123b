/* A layer as it would be if the model's file gave it other attributes. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_RELOWERED_H
#define NN_VALIDATE_DIFF_EVIDENCE_RELOWERED_H

#include "interp/settings.h"
#include "validate/diff/evidence/call.h"

typedef struct {
    nn_model *model;
    nn_replay replay;
    nn_layer_call call; /* on the original's inputs */
} nn_relowered;

/* Adds the settings that the layer asks for and `settings` lacks. It fails where the file cannot be
 * read again, or once the dump's budget for that is spent. Close it even then. */
nn_status nn_relower(const nn_layer_call *call, nn_settings *settings, nn_arena *arena,
                     nn_relowered *relowered);
void nn_relowered_close(nn_relowered *relowered);

#endif
