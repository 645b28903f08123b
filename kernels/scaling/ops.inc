/* Quantization whose scales are operands. */
NN_OP(bipolar_quant)
NN_OP(dequantize_linear)
NN_OP(int_quant)
NN_OP(int_trunc)
NN_OP(quantize_linear)
