/* The first that recognises a dump reads it. */
NN_LAYOUT(manifest)
NN_LAYOUT(rknn)
NN_LAYOUT(qnn)
NN_LAYOUT(litert)
NN_LAYOUT(bundle)
NN_LAYOUT(folder)
NN_LAYOUT(file)
