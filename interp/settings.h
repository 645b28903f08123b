/* The attributes of one layer as its front end asks for them, defaults included. Loading the file
 * again with some of them changed gives the layer that a back end computes if it misreads them. */
#ifndef NN_INTERP_SETTINGS_H
#define NN_INTERP_SETTINGS_H

#include "interp/builder.h"

typedef enum {
    NN_SETTING_FLAG,
    NN_SETTING_CHOICE,
    NN_SETTING_WHOLE,
    NN_SETTING_REAL
} nn_setting_kind;

/* One attribute, or one entry of a list. */
typedef struct {
    char name[40]; /* as the file's format calls it */
    int entry;     /* -1 unless it is in a list */
    nn_setting_kind kind;
    const char *choices; /* a literal, as in "SAME|VALID" */
    double value;        /* of a choice, its position */
} nn_setting;

enum { NN_MOST_SETTINGS = 48 };

typedef struct nn_settings {
    int layer;                          /* its index in the main graph of the file */
    nn_setting items[NN_MOST_SETTINGS]; /* those that are not here yet are added as they are read */
    size_t count;
    bool is_open; /* that layer is being read */
} nn_settings;

/* ---- For front ends. Each gives back the value to go on with. ---- */

/* Starts a layer, and may replace the small constants among its inputs that are parameters. */
nn_status nn_open_settings(nn_builder *b, int index, const char *source_op, nn_ids in);
/* The same for one value. */
nn_status nn_settle_constant(nn_builder *b, const char *name, int *id);
double nn_setting_value(nn_builder *b, const char *name, int entry, nn_setting_kind kind,
                        double value);
/* A real one whose 0 may stand for a value that follows from the operands. */
double nn_setting_or_default(nn_builder *b, const char *name, double value);
int nn_setting_choice(nn_builder *b, const char *name, const char *choices, int position);
/* A word that is none of the choices stays. */
const char *nn_setting_word(nn_builder *b, const char *name, int entry, const char *choices,
                            const char *word);

#endif
