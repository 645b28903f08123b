#ifndef NN_SYSTEM_POSIX_SIGNALS_H
#define NN_SYSTEM_POSIX_SIGNALS_H

/* Unless it is 0, a signal that ends nnref stops this process too. Negative for a group, as in
 * kill(). */
void nn_stop_along(int process);

#endif
