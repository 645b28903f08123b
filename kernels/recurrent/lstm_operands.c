#include "kernels/recurrent/lstm_operands.h"

#include <string.h>

void nn_arrange_lstm_pair(const int *listed, const int *norm_weights, int omitted, int *arranged)
{
    enum { WEIGHTS = NN_LSTM_OUTPUT_STATE, STATES = 1 + 2 * WEIGHTS, AUX = STATES + 4 };
    *arranged++ = listed[0];
    for (int direction = 0; direction < 2; direction++) {
        for (int k = 0; k < WEIGHTS; k++)
            *arranged++ = listed[1 + direction * WEIGHTS + k];
        for (int k = 0; k < 2; k++)
            *arranged++ = listed[STATES + direction * 2 + k];
        for (int k = 0; k < NN_GATES; k++)
            *arranged++ = norm_weights ? norm_weights[direction * NN_GATES + k] : omitted;
    }
    for (int k = AUX; k < NN_LISTED_LSTM_PAIR_INPUTS; k++)
        *arranged++ = listed[k];
}
