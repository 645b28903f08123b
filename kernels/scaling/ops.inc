/* Quantization whose scales are operands. */
NN_OP(dequantize_linear)
NN_OP(quantize_linear)
