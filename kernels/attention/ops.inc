NN_OP(append_to_cache)
NN_OP(causal_attention)
NN_OP(rotary_embedding)
